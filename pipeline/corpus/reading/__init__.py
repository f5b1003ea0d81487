"""What a text says: its segments, names and numbers, and which sentences are kept."""
