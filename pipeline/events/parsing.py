"""Parse the sentences of actions with spaCy, and place their events in the posts."""

import threading
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, cast

import polars as pl

from modeling.vectors.spacy_model import model_folder
from pipeline.events.clauses import Clauses
from pipeline.events.passages import Passages
from pipeline.events.tables import schema
from warehouse.text import verbs

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.pipeline import Lemmatizer
    from spacy.tokens import Token

# A longer run of words with no full stop is a list or a paste, and no sentence.
MAX_SENTENCE_CHARACTERS = 2_000
BATCH_SENTENCES = 256
# The parser learned from news, and stumbles on invented names.
_ACTOR, _OTHER = "John", "Mary"
# A spaCy pipeline is not safe in several threads, which a Dask worker may have.
_PARSING = threading.Lock()

Span = tuple[int, int]


@cache
def load_parser() -> "Language":
    """Only the verbs need a lemma, so the lemmatiser is called for them and not for each word."""
    import spacy

    return spacy.load(model_folder(), exclude=["ner", "senter"], disable=["lemmatizer"])


@dataclass
class PlainSentence:
    """A sentence with plain names in place of the cast's, and the way back to its post."""

    text: str = ""
    names: dict[int, tuple[Span, str | None]] = field(default_factory=dict)
    _starts: list[int] = field(default_factory=list)
    _shifts: list[int] = field(default_factory=list)

    def copy(self, text: str, start: int) -> None:
        self._starts.append(len(self.text))
        self._shifts.append(start - len(self.text))
        self.text += text

    def name(self, stand_in: str, span: Span, character: str | None) -> None:
        self.names[len(self.text)] = span, character
        self.copy(stand_in, span[0])

    def place(self, token: "Token | None") -> Span | tuple[None, None]:
        if token is None:
            return None, None
        if token.idx in self.names:
            return self.names[token.idx][0]
        start = token.idx + self._shifts[bisect_right(self._starts, token.idx) - 1]
        return start, start + len(token)


def _plain(
    text: str, start: int, actor: str, mentions: Iterable[tuple[int, int, str | None]]
) -> PlainSentence:
    # Marks of emphasis would be parsed as words. Spaces in their place keep the offsets.
    text = text.translate({ord("*"): " ", ord("_"): " "})
    sentence, done = PlainSentence(), len(text) - len(text.lstrip())
    opening = text[done:].split(maxsplit=1)[0].rstrip(".,!").lower() if text.strip() else ""
    inside = [mention for mention in mentions if start <= mention[0] < start + len(text)]
    if opening in verbs.FINITE and not (inside and inside[0][0] == start + done):
        sentence.name(f"{_ACTOR} ", (start, start), actor)  # "Nods." leaves its subject out.
        sentence.copy(text[done].lower()[0], start + done)
        done += 1
    for first, last, named in inside:
        sentence.copy(text[done : first - start], start + done)
        sentence.name(_ACTOR if named == actor else _OTHER, (first, last), named)
        done = last - start
    sentence.copy(text[done:].rstrip(), start + done)
    return sentence


def find_events(passages: Passages) -> pl.DataFrame:
    with _PARSING:
        return pl.DataFrame(list(_events(passages)), schema("events"), orient="row")


def _events(passages: Passages) -> Iterator[tuple[Any, ...]]:
    in_actions = passages.mentions.filter(kind="action").select("post_id", "start", "end", "named")
    mentions = in_actions.rows_by_key("post_id")
    rows = (
        passages.sentences.filter(pl.col("end") - pl.col("start") <= MAX_SENTENCE_CHARACTERS)
        .select("story_id", "post_id", "character_id", "start", "end", "text")
        .rows()
    )
    if not rows:
        return
    plain = [
        _plain(text, start, who, mentions.get(post, ())) for _, post, who, start, _, text in rows
    ]
    nlp = load_parser()
    lemmatizer = cast("Lemmatizer", nlp.get_pipe("lemmatizer"))
    # With plain names, many short sentences are the same one.
    distinct = list(dict.fromkeys(sentence.text for sentence in plain))
    docs = dict(zip(distinct, nlp.pipe(distinct, batch_size=BATCH_SENTENCES), strict=True))
    for (story, post, actor, start, end, text), sentence in zip(rows, plain, strict=True):
        doc = docs[sentence.text]
        named = {word.i: sentence.names[word.idx][1] for word in doc if word.idx in sentence.names}
        for event in Clauses(doc, actor, named, lemmatizer).events():
            first, last = sentence.place(event.object)
            written = None if first is None or last is None else text[first - start : last - start]
            whose = story, post, actor
            what = event.lemma, event.particle, event.role, event.negated, event.attempted
            verb, target = sentence.place(event.verb), sentence.place(event.target)
            yield *whose, *what, written, event.target_id, *verb, first, last, *target, start, end
