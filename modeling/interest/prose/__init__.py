"""Stories as flat arrays, so that a measure takes a whole batch of them at once."""
