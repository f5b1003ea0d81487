"""The language models and their evaluation."""
