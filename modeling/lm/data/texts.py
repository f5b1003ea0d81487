"""A corpus release as the models read it: passages of integer-coded words."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from modeling.lm.recipes import OTHER, Text

if TYPE_CHECKING:
    import pyarrow as pa

Codes = NDArray[np.int32]
Floats = NDArray[np.float32]
Sentences = Sequence[Sequence[str]]

EOS = 0
NO_WORDS: Codes = np.empty(0, np.int32)


@dataclass(frozen=True, slots=True, eq=False)
class Passage:
    """One character's sentences in one post, each followed by `EOS`."""

    story_id: str
    post_id: str
    character_id: str
    split: str
    codes: Codes


class Lexicon:
    """Gives every word met a code, whether or not a model's vocabulary holds it."""

    def __init__(self) -> None:
        self.codes = {"<eos>": EOS}

    def code(self, word: str) -> int:
        return self.codes.setdefault(word, len(self.codes))

    def encode(self, sentences: Sentences) -> Codes:
        words = (word for sentence in sentences for word in (*sentence, "<eos>"))
        return np.fromiter(map(self.code, words), np.int32)

    def encode_column(self, column: "pa.ChunkedArray") -> list[Codes]:
        """Encode a column of lists of sentences without making a Python string per token."""
        passages: list[Codes] = []
        for chunk in filter(len, column.chunks):
            sentences = chunk.flatten()
            words = sentences.flatten().dictionary_encode()
            known = np.fromiter(map(self.code, words.dictionary.to_pylist()), np.int32)
            ends = np.cumsum(sentences.value_lengths().to_numpy())
            flat = np.insert(known[words.indices.to_numpy()], ends, EOS)
            bounds = np.concatenate([[0], ends + np.arange(1, len(ends) + 1)])
            passages += np.split(flat, bounds[np.cumsum(chunk.value_lengths().to_numpy())[:-1]])
        return passages


class Texts:
    """The filtered actions and sheets of a release, and its training stories' other text."""

    def __init__(self, release: Path) -> None:
        self.release = release
        self.lexicon = Lexicon()
        self.filtered: dict[Text, list[Passage]] = {
            "action": self._passages(self._read("actions"), order="position"),
            "char": self._passages(self._read("descriptions"), order="character_id"),
        }

    def split(self, text: Text, split: str) -> list[Passage]:
        return [passage for passage in self.filtered[text] if passage.split == split]

    def sides(self, text: Text) -> dict[str, Codes]:
        """Side information for predicting `text`: all of each character's other text."""
        return joined_by_character(self.filtered[OTHER[text]])

    @property
    def training_tokens(self) -> int:
        return sum(len(p.codes) for text in self.filtered for p in self.split(text, "train"))

    @cached_property
    def unfiltered(self) -> dict[Text, list[Passage]]:
        """The training stories before the sentence filters, less their out-of-character talk."""
        import pyarrow.compute as pc

        table = self._read("pretraining")
        sheets = self._read("characters")["post_id"].drop_null().combine_chunks()
        # A sheet may stand in any tab, such as a recruitment thread among the players' talk.
        in_sheet = pc.field("post_id").isin(sheets) & pc.field("character_id").is_valid()
        tab = pc.field("tab")
        return {
            "action": self._passages(table.filter(tab == "ic")),
            "char": self._passages(table.filter((tab == "char") | (tab == "ooc") & in_sheet)),
        }

    def _read(self, name: str) -> "pa.Table":
        import pyarrow.parquet as pq

        return pq.read_table(self.release / f"{name}.parquet")

    def _passages(self, table: "pa.Table", order: str | None = None) -> list[Passage]:
        if order:
            table = table.sort_by([("story_id", "ascending"), (order, "ascending")])

        def column(name: str, missing: str) -> list[str]:
            if name not in table.column_names:
                return [missing] * table.num_rows
            return [value or missing for value in table[name].to_pylist()]

        rows = zip(
            column("story_id", ""),
            column("post_id", ""),
            column("character_id", ""),
            column("split", "train"),
            self.lexicon.encode_column(table["tokens"]),
            strict=True,
        )
        return [Passage(*row) for row in rows if len(row[-1])]


def grouped(passages: Iterable[Passage], key: Callable[[Passage], str]) -> dict[str, list[Passage]]:
    groups: dict[str, list[Passage]] = defaultdict(list)
    for passage in passages:
        groups[key(passage)].append(passage)
    return dict(groups)


def joined_by_character(passages: Iterable[Passage]) -> dict[str, Codes]:
    return {
        character: np.concatenate([passage.codes for passage in group])
        for character, group in grouped(passages, lambda p: p.character_id).items()
    }


def first_words(codes: Codes, limit: int) -> Codes:
    """The first `limit` words. A sentence that the limit cuts gets no `EOS`."""
    if len(codes) <= limit:
        return codes
    words = np.flatnonzero(codes != EOS)
    return codes if len(words) <= limit else codes[: words[limit]]
