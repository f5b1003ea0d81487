"""Plans of the language models and of what is made with them."""
