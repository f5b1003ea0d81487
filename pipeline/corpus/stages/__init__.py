"""The work of each corpus asset, done a part at a time."""
