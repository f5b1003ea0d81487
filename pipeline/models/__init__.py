"""The trained models of a home, put to work on users' texts."""
