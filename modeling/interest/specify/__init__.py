"""Search for specificities: the details and specific words that raise a story's score and fit."""

from modeling.interest.specify.search import specify

__all__ = ["specify"]
