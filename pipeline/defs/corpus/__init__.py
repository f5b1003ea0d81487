"""From raw posts to a release."""
