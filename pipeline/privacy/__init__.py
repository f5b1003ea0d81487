"""What keeps members out of releases: pseudonyms, masks, and a search for what they missed."""
