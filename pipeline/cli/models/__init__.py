"""Commands that train the language models and use them."""
