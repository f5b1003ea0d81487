"""How fast, and in how much memory, files are imported or refused."""
