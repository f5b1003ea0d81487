"""The scores of a whole release, as the tables of the asset interest_scores."""

from modeling.interest.release.building import POSTS_FILE, STORIES_FILE, score_release

__all__ = ["POSTS_FILE", "STORIES_FILE", "score_release"]
