"""The forum's posts."""
