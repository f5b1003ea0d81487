"""Which sheet goes with which actions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modeling.lm.model import LanguageModel
from modeling.lm.texts import EOS, NO_WORDS, Codes, Lexicon, Passage, Sentences, Texts, grouped

MATCHED_WORDS = 300
Scores = NDArray[np.float64]


@dataclass(frozen=True)
class Cast:
    """The actions of some characters, and the sheets that they may belong to."""

    actions: Sequence[Codes]
    sheets: Sequence[Codes]


def casts_of(texts: Texts, split: str) -> list[Cast]:
    """Each story's characters that have both texts, in the same order, if there are several."""
    actions = texts.sides("char")
    acting = [p for p in texts.split("char", split) if p.character_id in actions]
    return [
        Cast([actions[p.character_id] for p in group], [p.codes for p in group])
        for group in grouped(acting, lambda p: p.story_id).values()
        if len(group) > 1
    ]


@dataclass(frozen=True)
class Matcher:
    """Weighs how much each text helps ACTION-LMS or CHAR-LMS to predict the other."""

    action_model: LanguageModel
    sheet_model: LanguageModel

    def probabilities(
        self, actions: Sequence[Sentences], sheets: Sequence[Sentences], *, reverse: bool = False
    ) -> Scores:
        """[actions, sheets] with rows that sum to 1, or with `reverse` [sheets, actions]."""
        lexicon = Lexicon()
        cast = Cast([*map(lexicon.encode, actions)], [*map(lexicon.encode, sheets)])
        (scores,) = self.scores([cast], lexicon)
        scores = scores.T if reverse else scores
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def scores(self, casts: Sequence[Cast], lexicon: Lexicon) -> list[Scores]:
        """For each cast, [actions, sheets]. A pair's score depends on no other text."""
        forward = _help(self.action_model, [(c.actions, c.sheets) for c in casts], lexicon)
        backward = _help(self.sheet_model, [(c.sheets, c.actions) for c in casts], lexicon)
        return [ahead + back.T for ahead, back in zip(forward, backward, strict=True)]


def _help(
    model: LanguageModel,
    groups: Sequence[tuple[Sequence[Codes], Sequence[Codes]]],
    lexicon: Lexicon,
) -> list[Scores]:
    """For each group, [texts, contexts]: a text's log-probability, less that with no context."""
    pairs = [(t, c) for texts, contexts in groups for t in texts for c in (*contexts, NO_WORDS)]
    passages = [Passage(str(n), "", str(n), "", text) for n, (text, _) in enumerate(pairs)]
    sides = {str(n): context for n, (_, context) in enumerate(pairs)}
    scored = iter(model.scorer(passages, sides, lexicon, MATCHED_WORDS).log_probs(rough=True))
    tables = (
        np.array([[next(scored).sum(dtype=np.float64) for _ in (*contexts, None)] for _ in texts])
        for texts, contexts in groups
    )
    return [table[:, :-1] - table[:, -1:] for table in tables]


def tfidf_scores(texts: Texts, casts: Sequence[Cast]) -> list[Scores]:
    """The baseline: cosines of TF-IDF vectors, with document frequencies from the training split."""
    known = casts_of(texts, "train")
    documents = [np.unique(text) for cast in known for text in (*cast.actions, *cast.sheets)]
    size = len(texts.lexicon.codes)
    frequencies = np.bincount(np.concatenate([NO_WORDS, *documents]), minlength=size)
    weights = np.log((1 + len(documents)) / (1 + frequencies)) + 1
    weights[EOS] = 0

    def vectors(group: Sequence[Codes]) -> Scores:
        counts = np.array([np.bincount(text, minlength=size) for text in group])
        rows = (np.log(np.maximum(counts, 1)) + (counts > 0)) * weights
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))

    return [vectors(cast.actions) @ vectors(cast.sheets).T for cast in casts]


def matching_figures(
    action_model: LanguageModel, sheet_model: LanguageModel, texts: Texts, split: str
) -> dict[str, Any]:
    """How often the right text ranks first among those of its story."""
    casts = casts_of(texts, split)
    characters = sum(len(cast.sheets) for cast in casts)
    scores = Matcher(action_model, sheet_model).scores(casts, texts.lexicon)

    def accuracy(tables: Sequence[Scores]) -> float | None:
        return sum(map(_hits, tables)) / characters if characters else None

    return {
        "accuracy": accuracy(scores),
        "reverse_accuracy": accuracy([table.T for table in scores]),
        "joint_accuracy": accuracy([*map(balanced, scores)]),
        "tfidf": accuracy(tfidf_scores(texts, casts)),
        "chance": accuracy([np.zeros_like(table) for table in scores]),
        "characters": characters,
        "stories": len(casts),
    }


def balanced(scores: Scores) -> Scores:
    """Uses the fact that each sheet belongs to one character, by Sinkhorn's iteration."""
    for _ in range(100):
        for axis in (0, 1):
            scores = scores - np.logaddexp.reduce(scores, axis=axis, keepdims=True)
    return scores


def _hits(scores: Scores) -> float:
    """Rows whose best column is their own. A tie shares the hit, so order gives nothing away."""
    best = scores == scores.max(axis=1, keepdims=True)
    return float((best.diagonal() / best.sum(axis=1)).sum())
