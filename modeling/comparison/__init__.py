"""Scores anyone's model, or its predictions, on the tasks of a release."""
