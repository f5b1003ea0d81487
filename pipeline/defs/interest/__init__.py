"""How interesting each story is."""
