"""Releases: reading speed beside ConvoKit, and what survives a kill or a full disk."""
