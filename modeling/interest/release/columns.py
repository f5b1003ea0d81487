"""The columns of the tables of scores, and what each means."""

import polars as pl

from modeling.interest.measures import CURVES
from modeling.interest.measures.temporal_ordering import EVENTS
from modeling.interest.overall.features import FACTORS, FEATURES
from modeling.interest.overall.formula import Weights
from modeling.interest.records import FIGURES

_TEXT, _COUNT, _FIGURE, _WORDS = pl.String(), pl.Int32(), pl.Float64(), pl.List(pl.String)
_QUOTED = {"sentence": _COUNT, "post_id": _TEXT, "start": _COUNT, "end": _COUNT, "text": _TEXT}
_PAIR = dict.fromkeys(("setup", "payoff"), pl.Struct(_QUOTED | {"words": _WORDS}))
_CLUSTER = pl.Struct({"words": _WORDS, "sentences": pl.List(_COUNT), "cosine": _FIGURE})
_CURVES = {curve.name: _FIGURE for curve in CURVES}
_EXTENT = dict.fromkeys(("first_sentence", "sentences", "words"), _COUNT)


def schemas(weights: Weights) -> dict[str, pl.Schema]:
    """Each table's, by its name. `parts` has a field for each of the weights."""
    why = {
        "explanation": _TEXT,
        "parts": pl.Struct(dict.fromkeys([*weights, *FACTORS], _FIGURE)),
        "features": pl.Struct(dict.fromkeys([*FEATURES, *FACTORS], _FIGURE)),
    }
    stories = {
        **dict.fromkeys([*FIGURES, "score_low", "score_high"], _FIGURE),
        "reason": _TEXT,
        "reasons": _WORDS,
        **dict.fromkeys(("words", "sentences", "scene_count"), _COUNT),
        **why,
        **_PAIR,
        "pairs": pl.List(pl.Struct({"strength": _FIGURE, **_PAIR})),
        "foreshadowing_cluster": _CLUSTER,
        "peaks": pl.List(pl.Struct(_QUOTED | {"value": _FIGURE})),
        "curve": pl.List(_FIGURE),
        "keywords": _WORDS,
        "clusters": pl.List(_CLUSTER),
        "digest": _TEXT,
    }
    scenes = {
        **dict.fromkeys(("scene", "first_post", "last_post"), _COUNT),
        **dict.fromkeys(("first_post_id", "last_post_id"), _TEXT),
        "post_ids": _WORDS,
        **dict.fromkeys(("start", "end"), _COUNT),
        **_EXTENT,
        "keywords": _WORDS,
        **dict.fromkeys(("score", "foreshadowing"), _FIGURE),
        **_CURVES,
        **why,
        **_PAIR,
    }
    posts = {
        "post_id": _TEXT,
        "scene": _COUNT,
        **_EXTENT,
        **_CURVES,
        "peak_unexpectedness": _FIGURE,
        **dict.fromkeys(("has_setup", "has_payoff"), pl.Boolean()),
    }
    event_posts = {
        "post_id": _TEXT,
        "posted_at": pl.Datetime("us", "UTC"),
        "events": EVENTS,
        "digest": _TEXT,
    }
    tables = {"stories": stories, "scenes": scenes, "posts": posts, "event_posts": event_posts}
    return {name: pl.Schema({"story_id": _TEXT, **columns}) for name, columns in tables.items()}


DESCRIPTIONS = {
    "story_id": "The story, as in the release.",
    "post_id": "An in-character post, as in the release.",
    "posted_at": "When it was posted (UTC), if known.",
    "title": "The story's title.",
    "split": "train, dev or test.",
    "score": "How interesting it is likely to be, from 0 to 1.",
    "score_low": "The lower end of the score's 95% interval, from how the story's scenes vary.",
    "score_high": "The upper end of that interval.",
    "explanation": "What raised or lowered the score, in words.",
    "features": "What the score is made from, before weighting.",
    "foreshadowing": "How far the best set-up and pay-off stands out from chance, from 0 to 1.",
    "pairs": "The set-ups and pay-offs that stand out, best first.",
    "scene_count": "Number of scenes.",
    "scene": "Number of the scene in its story, from 1. For a post, the scene in which it starts.",
    "first_post": "Number of the scene's first post among the story's in-character posts, from 1.",
    "last_post": "Number of its last post.",
    "first_post_id": "The scene's first post.",
    "last_post_id": "The scene's last post.",
    "post_ids": "The scene's posts, in order.",
    "start": "Where the scene starts in its first post's text, in code points.",
    "end": "Where it ends in its last post's text, exclusive.",
    **{curve.name: curve.description for curve in CURVES},
    "paper_foreshadowing": "One less the cosine of foreshadowing_cluster; 0 if there is none.",
    "temporal_ordering": "How usual the order of events is in the training split, from -1 to 1.",
    "reason": "Why all figures are null, if they are.",
    "reasons": "Why single figures are null.",
    "words": "Number of words of story, without dice, table talk and quotations of other posts.",
    "sentences": "Number of sentences.",
    "parts": "What each feature adds to the score, and its two factors.",
    "setup": "The sentence that sets up, with its linking words. Sentences count from 1.",
    "payoff": "The sentence that pays off, with its linking words.",
    "foreshadowing_cluster": "Of the clusters in non-adjacent places, the least like the story.",
    "peaks": "The most unexpected sentences, highest first.",
    "curve": "Unexpectedness of each sentence; null for the first and those with no keyword.",
    "keywords": "Verb roots, common nouns and adjectives; for a scene, its own five.",
    "clusters": "Clusters of keywords, each with its cosine to the story's mean and its sentences.",
    "events": "Each sentence's keywords, from which temporal_ordering is learned.",
    "digest": "A hash by which an unchanged row is recognised.",
    "first_sentence": "Number of its first sentence in the story.",
    "peak_unexpectedness": "Unexpectedness of the post's most unexpected sentence.",
    "has_setup": "Whether the post holds the story's best set-up.",
    "has_payoff": "Whether the post holds the story's best pay-off.",
}
