"""Names in LitBank and sentences in GUM, one document at a time, beside spaCy.

    python -m benchmarks.corpus.text [--no-spacy]

The rules were tuned on the even-numbered documents. The odd-numbered ones are held out.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.common import shared
from benchmarks.corpus.scoring import f1, report
from pipeline.corpus.normalize import normalize

Document = dict[str, Any]
Finder = Callable[[str], Iterable[tuple[int, int]]]
WORD = re.compile(r"\w+")
NOBODY = "Zzyzx"


def documents(path: Path) -> dict[str, list[Document]]:
    every = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    return {"tuning": every[::2], "held-out": every[1::2]}


def name_scores(half: list[Document], find: Finder) -> dict[str, float]:
    """A word counts as a name if it starts inside a span."""

    def words(number: int, text: str, spans: Iterable[tuple[int, int]]) -> set[tuple[int, int]]:
        return {(number, word.start()) for span in spans for word in WORD.finditer(text, *span)}

    found, truth = set(), set()
    for number, document in enumerate(half):
        text = document["text"]
        found |= words(number, text, find(text))
        truth |= words(number, text, ((span["start"], span["end"]) for span in document["spans"]))
    return f1(found, truth)


def sentence_scores(half: list[Document], find: Finder) -> dict[str, float]:
    """Boundaries are compared by the next word, so it does not matter which side has a mark."""

    def boundaries(number: int, text: str, ends: Iterable[int]) -> set[tuple[int, int, bool]]:
        following = ((end, WORD.search(text, end)) for end in ends)
        return {
            (number, word.start(), "\n" in text[end - 3 : word.start()])
            for end, word in following
            if word
        }

    found, truth = set(), set()
    for number, document in enumerate(half):
        text = document["text"]
        found |= boundaries(number, text, (end for _, end in find(text)))
        truth |= boundaries(number, text, (span["end"] for span in document["sentences"]))
    inner = f1(*({b[:2] for b in side if not b[2]} for side in (found, truth)))
    return f1({b[:2] for b in found}, {b[:2] for b in truth}) | {
        "F1 inside paragraphs": inner["F1"]
    }


def our_names(text: str) -> list[tuple[int, int]]:
    return normalize(text, NOBODY).names


def our_sentences(text: str) -> list[tuple[int, int]]:
    return normalize(text, NOBODY).sentences


def capitalisation(every: list[Document]) -> Finder:
    """Capitalised words that the whole data set capitalises mid-sentence more often than not."""
    lower: Counter[str] = Counter()
    upper: Counter[str] = Counter()
    for document in every:
        for word in re.findall(r"(?<=[\w,] )\w+|(?<=M[rs]\. )\w+|(?<=Mrs\. )\w+", document["text"]):
            (upper if word[0].isupper() else lower)[word.lower()] += 1
    return lambda text: [
        word.span()
        for word in WORD.finditer(text)
        if word[0][0].isupper()
        and word[0] != "I"
        and upper[word[0].lower()] > lower[word[0].lower()]
    ]


def spacy_finders() -> tuple[dict[str, Finder], dict[str, Finder]]:
    import spacy

    from modeling.vectors.spacy_model import model_folder

    parse = cache(spacy.load(model_folder(), exclude=["lemmatizer"]))
    bare = spacy.blank("en")
    bare.add_pipe("sentencizer")
    labels = {"PERSON", "GPE", "LOC", "FAC", "ORG"}
    names: dict[str, Finder] = {
        "spaCy NER": lambda text: [
            (e.start_char, e.end_char) for e in parse(text).ents if e.label_ in labels
        ],
        "spaCy PROPN": lambda text: [
            (t.idx, t.idx + len(t)) for t in parse(text) if t.pos_ == "PROPN"
        ],
    }
    sentences: dict[str, Finder] = {
        "spaCy sentencizer": lambda text: [(s.start_char, s.end_char) for s in bare(text).sents],
        "spaCy parser": lambda text: [(s.start_char, s.end_char) for s in parse(text).sents],
    }
    return names, sentences


def main() -> None:
    litbank = documents(shared() / "data/litbank/names.jsonl")
    gum = documents(shared() / "data/gum_fiction/docs.jsonl")
    their_names, their_sentences = ({}, {}) if "--no-spacy" in sys.argv else spacy_finders()
    their_names["corpus-wide capitalisation"] = capitalisation(
        litbank["tuning"] + litbank["held-out"]
    )
    for title, data, score, ours, theirs in (
        ("Name words in LitBank", litbank, name_scores, our_names, their_names),
        ("Sentence boundaries in GUM", gum, sentence_scores, our_sentences, their_sentences),
    ):
        rows = {f"ours, {name} half": score(half, ours) for name, half in data.items()}
        rows |= {name: score(data["held-out"], find) for name, find in theirs.items()}
        report(f"{title} (baselines on the held-out half)", rows)


if __name__ == "__main__":
    main()
