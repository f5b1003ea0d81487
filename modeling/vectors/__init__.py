"""Word vectors: the default English ones, a user's file, or word2vec trained on the corpus."""

from modeling.vectors.stop_words import STOP_WORDS

__all__ = ["STOP_WORDS"]
