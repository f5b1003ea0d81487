"""The release's frozen tasks, on which any model can be compared."""
