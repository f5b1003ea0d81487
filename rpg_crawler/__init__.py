"""A polite, resumable crawler for roleplayerguild.com."""
