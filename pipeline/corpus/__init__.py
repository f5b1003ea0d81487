"""The text rules and the corpus build, as plain functions."""
