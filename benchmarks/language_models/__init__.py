"""Speed of the language models beside textbook code. Needs only what `modeling.lm` needs."""
