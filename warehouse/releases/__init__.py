"""Corpus releases: their files and columns, the read API, and how versions relate."""
