"""Tests of the interestingness measures against planted motifs, ratings and damaged text."""
