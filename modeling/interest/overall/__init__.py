"""The one score from 0 to 1: its features, and the formula over them."""
