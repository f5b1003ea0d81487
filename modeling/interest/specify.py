"""Search for specificities: the details and specific words that raise a story's score and fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from modeling.interest.meaning import Meaning
from modeling.interest.measures import Record, rounded, score_of, why_unscorable
from modeling.interest.reading import Story, read
from modeling.interest.template import Slot, Template
from modeling.vectors.english import english
from modeling.vectors.sources import Source
from modeling.vectors.table import WordVectors, unit
from warehouse.errors import InputError

NEIGHBOURS = 15
NEIGHBOUR_COSINE = 0.45
RELATED_WORD = 0.25  # cosine to the general word
RELATED_DETAIL = 0.15  # cosine to the nearest sentence; 9 in 10 of a story's own sentences pass
RELATED_BY_ONE_WORD = 0.05
NEW_ERRORS = 0.6  # expected errors that a choice may add, beyond a tenth of the words it adds
MAX_WORK = 10_000_000  # options times words: about three minutes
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
    (plain,) = read([[template.render({})]])
    if reason := why_unscorable(plain):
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
        fits = {
            slot: _fits(template, slot, plain, table, slot in suggested) for slot in template.slots
        }
        return _search(template, fits, score_of(plain) or 0.0)


def specific_neighbours(general: str, vectors: WordVectors) -> list[str]:
    """Near words that are rarer than this one, in the same form, and not names."""
    near = vectors.neighbours(general, 200)
    if not near:
        raise InputError(
            f"The vectors do not know {general!r}. Give candidates: {{{general}: one | two}}."
        )
    points = unit(vectors.at(vectors.rows([general, *near])))
    rows = english().vectors.rows([general, *near])
    own, *entries = english().lexicon[np.maximum(rows, 0)].iter_rows(named=True)

    def form(entry: Record) -> tuple[bool, ...]:
        inflected = any(entry[part] not in (None, entry["word"]) for part in ("noun", "verb"))
        return inflected, inflected and entry["word"].endswith("s"), entry["word"].endswith("ing")

    return [
        word
        for word, row, entry, point in zip(near, rows[1:], entries, points[1:], strict=True)
        if word.isalpha()
        and point @ points[0] >= NEIGHBOUR_COSINE
        and general[:4] != word[:4]
        and row > max(rows[0], 0)
        and entry["lower_rank"] < entry["title_rank"]
        and any(entry[part] for part in ("noun", "verb", "adj"))
        and (rows[0] < 0 or form(entry) == form(own))
    ][:NEIGHBOURS]


def _variants(template: Template, slot: Slot, chosen: Mapping[Slot, int]) -> list[Story]:
    return read([[template.render({**chosen, slot: n})] for n in range(len(slot.options))])


def _fits(
    template: Template, slot: Slot, plain: Story, vectors: WordVectors, suggested: bool
) -> list[Fit]:
    """Whether each option, taken alone, belongs in the plain story."""
    fits = [Fit(None)]
    detail = _relatedness(slot.text, plain, vectors) if slot.kind == "detail" else None
    for option, story in list(zip(slot.options, _variants(template, slot, {}), strict=True))[1:]:
        fit = detail or _word_fit(slot.text, option, vectors)
        added = max(len(story.words) - len(plain.words), 0)
        uses = max(int(np.sum(plain.terms[plain.words.term] == slot.text)), 1)
        errors = story.words.error.sum() - plain.words.error.sum()
        if fit.objection:
            fits.append(fit)
        elif errors > NEW_ERRORS * uses + added / 10:
            fits.append(Fit(fit.cosine, "it breaks the grammar"))
        elif suggested and _changes_part_of_speech(plain, story):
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


def _relatedness(detail: str, plain: Story, vectors: WordVectors) -> Fit:
    alone = Meaning.of(read([[detail]])[0], vectors)
    if len(alone.story.words) and not alone.raw.any():
        return Fit(None, "it has no known word")
    if not len(alone.keywords):
        return Fit(None)
    sentences = unit(Meaning.of(plain, vectors).sentences)
    cosine = float((sentences @ unit(alone.sentences.sum(axis=0))).max())
    needed = RELATED_DETAIL if len(alone.keywords) > 1 else RELATED_BY_ONE_WORD
    return Fit(cosine, None if cosine >= needed else "it is unrelated to the story")


def _changes_part_of_speech(plain: Story, story: Story) -> bool:
    if len(plain.words) != len(story.words):
        return False
    changed = plain.terms[plain.words.term] != story.terms[story.words.term]
    return bool((plain.words.tag != story.words.tag)[changed].any())


def _search(template: Template, fits: Mapping[Slot, list[Fit]], plain_score: float) -> Record:
    """Take each choice in turn, the others as they stand, until none changes."""
    chosen = dict.fromkeys(template.slots, 0)
    scores: dict[Slot, list[float]] = {}
    settled = 0
    for turn in tqdm(range(ROUNDS * len(chosen)), "Searching", disable=None, delay=2):
        slot = template.slots[turn % len(chosen)]
        scores[slot] = [score_of(story) or 0.0 for story in _variants(template, slot, chosen)]
        allowed = [n for n, fit in enumerate(fits[slot]) if not fit.objection]
        best = max(allowed, key=scores[slot].__getitem__)
        settled = settled + 1 if best == chosen[slot] else 1
        chosen[slot] = best
        if settled == len(chosen):
            break
    text = template.render(chosen)
    return {
        "plain_score": rounded(plain_score),
        "score": rounded(score_of(read([[text]])[0])),
        "text": text,
        "choices": [_choice(slot, chosen[slot], scores[slot], fits[slot]) for slot in chosen],
    }


def _choice(slot: Slot, chosen: int, scores: list[float], fits: list[Fit]) -> Record:
    ranked = sorted(range(1, len(scores)), key=lambda n: (bool(fits[n].objection), -scores[n]))
    return {
        "kind": slot.kind,
        "text": slot.text,
        "chosen": slot.options[chosen] if chosen else None,
        "gain": rounded(scores[chosen] - scores[0]),
        "options": [
            {
                "option": slot.options[n],
                "gain": rounded(scores[n] - scores[0]),
                "fit": rounded(fits[n].cosine),
                "objection": fits[n].objection,
            }
            for n in ranked
        ],
    }
