"""The sample forum's games: model-written text, put together by a seeded generator."""

from rpg_crawler.sample.games.table import sample_games, sample_posts

__all__ = ["sample_games", "sample_posts"]
