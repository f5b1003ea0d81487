"""Tokens and sentences of English prose, shared by the corpus rules and the story scores."""
