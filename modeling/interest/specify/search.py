"""Take each open choice in turn, and keep the best option that fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from modeling.interest.assessment import Assessment
from modeling.interest.overall.formula import Weights
from modeling.interest.prose.groups import runs
from modeling.interest.prose.meaning import Meaning
from modeling.interest.prose.stories import Stories, Words, read
from modeling.interest.records import DECIMALS, Record
from modeling.interest.specify.neighbours import specific_neighbours
from modeling.interest.specify.template import Gap, Slot, Template
from modeling.vectors.sources import Source
from modeling.vectors.table import WordVectors, unit
from warehouse.errors import InputError

RELATED_WORD = 0.25  # cosine to the general word
RELATED_DETAIL = 0.15  # cosine to the nearest sentence; 9 in 10 of a story's own sentences pass
RELATED_BY_ONE_WORD = 0.05
NEW_ERRORS = 0.6  # expected errors that a choice may add, beyond a tenth of the words it adds
MAX_WORK = 3_000_000  # options times words: about a minute
ROUNDS = 2


@dataclass(frozen=True)
class Fit:
    cosine: float | None
    objection: str | None = None


def specify(
    story: str,
    words: Mapping[str, Sequence[str]] | None = None,
    details: Sequence[str] = (),
    vectors: Source | None = None,
    weights: Weights | None = None,
) -> Record:
    """The best story found, and every option of every choice with its score.

    `words` maps a general word to its candidates; with none, the vectors' neighbours are tried.
    Each of `details` is a sentence, for which the search also finds the place.
    """
    template = Template.parse(story, words or {}, details)
    if not template.slots:
        raise InputError(
            "There is nothing to choose. Mark [an optional detail] or a {general} word in the "
            "story, or give --detail or --word."
        )
    plain = read([[template.render({})]])
    if reason := Assessment(plain).reasons[0]:
        raise InputError(f"The plain story cannot be scored: {reason}.")
    table = (vectors or Source()).load()
    suggested = [slot for slot in template.slots if slot.kind == "word" and len(slot.options) == 1]
    for slot in suggested:
        slot.options += specific_neighbours(slot.text, table)
    options = sum(len(slot.options) for slot in template.slots)
    if options * max(len(plain.words), 200) > MAX_WORK:
        raise InputError(
            f"{options:,} options in {len(plain.words):,} words is too large a search. "
            "Give fewer choices, or one chapter at a time."
        )
    with threadpool_limits(1, "blas"):
        fits = {slot: _fits(template, slot, table, slot in suggested) for slot in template.slots}
        return _search(template, fits, weights)


def _variants(template: Template, slot: Slot, chosen: Mapping[Slot, int]) -> Stories:
    return read([[template.render({**chosen, slot: n})] for n in range(len(slot.options))])


def _fits(template: Template, slot: Slot, vectors: WordVectors, suggested: bool) -> list[Fit]:
    """Whether each option, taken alone, belongs in the plain story."""
    stories = _variants(template, slot, {})
    plain, *variants = (stories.words[run] for run in runs(stories.words.story, stories.count))
    detail = (
        _relatedness(slot.text, template.render({}), vectors) if slot.kind == "detail" else None
    )
    uses = max(sum(isinstance(p, Gap) and p.slot is slot for p in template.pieces), 1)
    fits = [Fit(None)]
    for option, words in zip(slot.options[1:], variants, strict=True):
        fit = detail or _word_fit(slot.text, option, vectors)
        allowed = NEW_ERRORS * (1 if detail else uses) + max(len(words) - len(plain), 0) / 10
        if fit.objection:
            fits.append(fit)
        elif words.error.sum() - plain.error.sum() > allowed:
            fits.append(Fit(fit.cosine, "it breaks the grammar"))
        elif suggested and _changes_part_of_speech(plain, words):
            fits.append(Fit(fit.cosine, "it is another part of speech"))
        else:
            fits.append(fit)
    return fits


def _word_fit(general: str, option: str, vectors: WordVectors) -> Fit:
    one, other = (
        unit(vectors.at(vectors.rows(text.lower().replace("-", " ").split())).sum(axis=0))
        for text in (general, option)
    )
    if not (one.any() and other.any()):
        return Fit(None)
    cosine = float(one @ other)
    return Fit(cosine, None if cosine >= RELATED_WORD else f"it is unrelated to {general!r}")


def _relatedness(detail: str, plain: str, vectors: WordVectors) -> Fit:
    meaning = Meaning.of(read([[plain], [detail]]), vectors)
    words, (story, added) = meaning.stories.words, meaning.stories.sentences_of
    if not meaning.raw[words.term[words.story == 1]].any():
        return Fit(None, "it has no known word")
    if not (keywords := np.count_nonzero(meaning.keywords.story == 1)):
        return Fit(None)
    cosines = unit(meaning.sentences[story]) @ unit(meaning.sentences[added].sum(axis=0))
    related = cosines.max() >= (RELATED_DETAIL if keywords > 1 else RELATED_BY_ONE_WORD)
    return Fit(float(cosines.max()), None if related else "it is unrelated to the story")


def _changes_part_of_speech(plain: Words, words: Words) -> bool:
    return len(plain) == len(words) and bool(
        (plain.tag != words.tag)[plain.term != words.term].any()
    )


def _scores(stories: Stories, weights: Weights | None) -> list[float]:
    return list(np.nan_to_num(Assessment(stories, weights=weights).scores))


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(float(value), DECIMALS)


def _search(template: Template, fits: Mapping[Slot, list[Fit]], weights: Weights | None) -> Record:
    """Take each choice in turn, the others as they stand, until none changes."""
    chosen = dict.fromkeys(template.slots, 0)
    scores: dict[Slot, list[float]] = {}
    settled = 0
    for turn in tqdm(range(ROUNDS * len(chosen)), "Searching", disable=None, delay=2):
        slot = template.slots[turn % len(chosen)]
        scores[slot] = _scores(_variants(template, slot, chosen), weights)
        allowed = [n for n, fit in enumerate(fits[slot]) if not fit.objection]
        best = max(allowed, key=scores[slot].__getitem__)
        settled = settled + 1 if best == chosen[slot] else 1
        chosen[slot] = best
        if settled == len(chosen):
            break
    text = template.render(chosen)
    plain_score, score = _scores(read([[template.render({})], [text]]), weights)
    return {
        "plain_score": _rounded(plain_score),
        "score": _rounded(score),
        "text": text,
        "choices": [_choice(slot, chosen[slot], scores[slot], fits[slot]) for slot in chosen],
    }


def _choice(slot: Slot, chosen: int, scores: list[float], fits: list[Fit]) -> Record:
    ranked = sorted(range(1, len(scores)), key=lambda n: (bool(fits[n].objection), -scores[n]))
    return {
        "kind": slot.kind,
        "text": slot.text,
        "chosen": slot.options[chosen] if chosen else None,
        "gain": _rounded(scores[chosen] - scores[0]),
        "options": [
            {
                "option": slot.options[n],
                "gain": _rounded(scores[n] - scores[0]),
                "fit": _rounded(fits[n].cosine),
                "objection": fits[n].objection,
            }
            for n in ranked
        ],
    }
