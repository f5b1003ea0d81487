"""The networks, one to a recipe, and their output layer."""
