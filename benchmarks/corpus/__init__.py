"""Accuracy and speed of the corpus rules, each beside its baseline."""
