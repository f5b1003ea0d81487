"""A forum to try the crawler on, served on loopback."""
