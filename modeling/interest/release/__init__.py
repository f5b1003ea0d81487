"""The scores of a whole release, as the tables of the asset interest_scores."""
