"""Commands that bring posts into a home, or remove them."""
