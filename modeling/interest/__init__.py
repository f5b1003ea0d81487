"""Measures of how interesting a story is. Start at `modeling.interest.scoring`."""
