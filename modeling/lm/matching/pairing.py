"""Which sheet goes with which actions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from modeling.lm.data.texts import EOS, NO_WORDS, Codes, Lexicon, Sentences, Texts
from modeling.lm.matching.lineups import Lineup, lineups_of
from modeling.lm.matching.matcher import Matcher, Scores
from modeling.lm.matching.reading import log_probs_after
from modeling.lm.model import LanguageModel
from warehouse.errors import InputError

MATCHED_WORDS = 200
MAX_PAIRS = 20_000
# Fitted on dev stories, so that the softmax of a score is about the chance of being right.
ACTION_WEIGHT, SHEET_WEIGHT, MATCHER_WEIGHT = 0.13, 0.09, 0.62
# One token can count only so much for or against a pair, in nats.
_TOKEN_LIMITS = (-1, 3)


@dataclass(frozen=True)
class Matching:
    """Adds up how much each text helps to predict the other, and the matcher's verdict."""

    action_model: LanguageModel
    sheet_model: LanguageModel | None  # a corpus with next to no sheets has none
    matcher: Matcher | None = None

    def probabilities(
        self,
        actions: Sequence[Sentences],
        sheets: Sequence[Sentences],
        *,
        reverse: bool = False,
        one_to_one: bool = False,
    ) -> Scores:
        """[actions, sheets] with rows that sum to 1, or with `reverse` [sheets, actions]."""
        if not 0 < len(actions) * len(sheets) <= MAX_PAIRS:
            raise InputError(
                f"{len(actions):,} actions and {len(sheets):,} sheets make "
                f"{len(actions) * len(sheets):,} pairs. Match 1 to {MAX_PAIRS:,} at a time."
            )
        lexicon = Lexicon()
        lineup = Lineup([*map(lexicon.encode, actions)], [*map(lexicon.encode, sheets)])
        scores = np.sum([tables[0] for tables in self.scores([lineup], lexicon).values()], axis=0)
        scores = scores.T if reverse else scores
        scores = balanced(scores) if one_to_one else scores
        return np.asarray(np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)))

    def scores(self, lineups: list[Lineup], lexicon: Lexicon) -> dict[str, list[Scores]]:
        """Each part's [actions, sheets] for each lineup. No other text sways a pair's score."""
        ahead = _help(self.action_model, [(c.actions, c.sheets) for c in lineups], lexicon)
        parts = {"language_models": [ACTION_WEIGHT * scores for scores in ahead]}
        if self.sheet_model:
            back = _help(self.sheet_model, [(c.sheets, c.actions) for c in lineups], lexicon)
            for scores, reverse in zip(parts["language_models"], back, strict=True):
                scores += SHEET_WEIGHT * reverse.T
        if self.matcher:
            parts["matcher"] = [MATCHER_WEIGHT * s for s in self.matcher.scores(lineups, lexicon)]
        return parts


def _help(
    model: LanguageModel,
    groups: Sequence[tuple[Sequence[Codes], Sequence[Codes]]],
    lexicon: Lexicon,
) -> list[Scores]:
    """For each group, [texts, contexts]: a text's log-probability, less that with no context."""
    readings = [(c, texts) for texts, contexts in groups for c in (NO_WORDS, *contexts)]
    scored = iter(log_probs_after(model, readings, lexicon, MATCHED_WORDS))

    def table(contexts: int) -> Scores:
        alone, *given = (next(scored) for _ in range(contexts + 1))
        gains = (np.array(column) - own for own, *column in zip(alone, *given, strict=True))
        return np.array([np.clip(gain, *_TOKEN_LIMITS).sum(axis=1) for gain in gains], np.float64)

    return [table(len(contexts)) for _, contexts in groups]


def tfidf_scores(texts: Texts, lineups: Sequence[Lineup]) -> list[Scores]:
    """The baseline: cosines of TF-IDF vectors, weighted by the training split."""
    known = lineups_of(texts, "train")
    documents = [np.unique(text) for lineup in known for text in (*lineup.actions, *lineup.sheets)]
    size = len(texts.lexicon.codes)
    frequencies = np.bincount(np.concatenate([NO_WORDS, *documents]), minlength=size)
    weights = np.log((1 + len(documents)) / (1 + frequencies)) + 1
    weights[EOS] = 0

    def vectors(group: Sequence[Codes]) -> Scores:
        counts = np.array([np.bincount(text, minlength=size) for text in group])
        rows = (np.log(np.maximum(counts, 1)) + (counts > 0)) * weights
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))

    return [vectors(lineup.actions) @ vectors(lineup.sheets).T for lineup in lineups]


def matching_figures(matching: Matching, texts: Texts, split: str) -> dict[str, Any]:
    """How often the right text ranks first among those of its story."""
    lineups = lineups_of(texts, split)
    characters = sum(len(lineup.sheets) for lineup in lineups)
    parts = matching.scores(lineups, texts.lexicon)
    scores = [np.sum(tables, axis=0) for tables in zip(*parts.values(), strict=True)]

    def accuracy(tables: Sequence[Scores]) -> float | None:
        return sum(map(hits, tables)) / characters if characters else None

    return {
        "accuracy": accuracy(scores),
        "reverse_accuracy": accuracy([table.T for table in scores]),
        "joint_accuracy": accuracy([*map(balanced, scores)]),
        **{f"{name}_accuracy": accuracy(tables) for name, tables in parts.items()},
        "tfidf": accuracy(tfidf_scores(texts, lineups)),
        "chance": accuracy([np.zeros_like(table) for table in scores]),
        "characters": characters,
        "stories": len(lineups),
    }


def balanced(scores: Scores) -> Scores:
    """Uses the fact that each sheet belongs to one character, by Sinkhorn's iteration."""
    for _ in range(100):
        for axis in (0, 1):
            scores = scores - np.logaddexp.reduce(scores, axis=axis, keepdims=True)
    return scores


def hits(scores: Scores) -> float:
    """Rows whose best column is their own. A tie shares the hit, so order gives nothing away."""
    best = scores == scores.max(axis=1, keepdims=True)
    return float((best.diagonal() / best.sum(axis=1)).sum())
