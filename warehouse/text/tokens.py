"""Many texts as one array of tokens, so that every rule is a few array operations."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from warehouse.text.token_pattern import RESPELLINGS, SPACE, TOKEN
from warehouse.text.vocabulary import Kind, Spellings

Index = NDArray[np.int64]
Mask = NDArray[np.bool_]

# Rules look this many tokens past either end without a bounds check (index -1 wraps around).
_PADDING = 4


@dataclass(frozen=True)
class Tokens:
    """The tokens of a batch of texts. Punctuation and line breaks are tokens; spaces are not.

    Every text ends in a line break. Offsets count code points from the start of the batch.
    """

    vocabulary: Spellings
    spelling: NDArray[np.int32]
    start: Index
    text_start: Index  # offset of each text
    first_of_text: Index  # index of each text's first token

    def __len__(self) -> int:
        return len(self.spelling)

    def has(self, kind: Kind, at: Index) -> Mask:
        """Whether the tokens at these places are of the kind."""
        return np.asarray(self.vocabulary.kinds.take(self.spelling.take(at)) & int(kind) != 0)

    def mask(self, kind: Kind) -> Mask:
        return np.asarray((self.vocabulary.kinds & int(kind) != 0).take(self.spelling))

    def where(self, kind: Kind) -> Index:
        """The places of the tokens of a kind. Many rules share the answer, so it is read-only."""
        if kind not in self._places:
            self._places[kind] = np.flatnonzero(self.mask(kind))
            self._places[kind].flags.writeable = False
        return self._places[kind]

    def spelled(self, words: Collection[str], at: Index | slice = slice(None)) -> Mask:
        """Whether the tokens are among these lower-case words."""
        numbers, number_of_spelling = self._lower_case
        listed = np.zeros(len(numbers), dtype=bool)
        listed[[numbers[word] for word in words if word in numbers]] = True
        return np.asarray(listed.take(number_of_spelling).take(self.spelling[at]))

    @cached_property
    def _places(self) -> dict[Kind, Index]:
        return {}

    @cached_property
    def _lower_case(self) -> tuple[dict[str, int], NDArray[np.int32]]:
        """A number for each lower-case word, and that of each spelling."""
        words, numbers = encode(self.vocabulary.lower)
        return dict(zip(words.to_list(), range(len(words)), strict=True)), numbers

    def key(self, at: Index) -> NDArray[np.uint64]:
        return self.vocabulary.key.take(self.spelling.take(at))

    def end(self, at: Index) -> Index:
        return self.start.take(at) + self.vocabulary.length.take(self.spelling.take(at))

    def glued(self, at: Index) -> Mask:
        """Whether the next token follows with no space."""
        return np.asarray(self.end(at) == self.start[at + 1])

    def text_of(self, at: Index) -> Index:
        return owner(self.first_of_text, at)


def owner(firsts: Index, at: Index) -> Index:
    """Which of the consecutive ranges that begin at `firsts` holds each place."""
    return np.searchsorted(firsts, at, side="right") - 1


def containing(first: Index, last: Index, at: Index) -> Index:
    """Which of the ranges, in order and with both ends included, holds each place; else -1."""
    index = owner(first, at)
    return np.where(at <= np.append(last, -1)[index], index, -1)


def outermost(first: Index, last: Index) -> Mask:
    """Whether each of the ranges, in order of their starts, begins after all earlier ones end."""
    return np.asarray(first > np.maximum.accumulate(np.append(-1, last))[:-1])


def starts_of(lengths: Index) -> Index:
    starts = np.zeros(len(lengths), dtype=np.int64)
    np.cumsum(lengths[:-1], out=starts[1:])
    return starts


def spread(firsts: Index, lengths: Index) -> Index:
    """All the indices of the ranges with these starts and lengths."""
    return np.repeat(firsts - starts_of(lengths), lengths) + np.arange(lengths.sum())


def integers(values: pl.Series) -> Index:
    return values.cast(pl.Int64).to_numpy()


def encode(values: pl.Series | pa.Array) -> tuple[pl.Series, NDArray[np.int32]]:
    """The distinct strings in order of first use, and each value's place among them."""
    # Arrow's dictionary is twice as quick as a Categorical, and its order repeats.
    encoded = pc.dictionary_encode(
        values.rechunk().to_arrow() if isinstance(values, pl.Series) else values
    )
    return pl.Series(encoded.dictionary), pl.Series(encoded.indices).to_numpy()


def tokenize(texts: pl.Series) -> Tokens:
    """Tokenise a batch. The pattern runs on each distinct space-separated chunk only once."""
    padded = pl.concat([texts.fill_null("") + " \n", pl.Series(["\n" * _PADDING])])
    by_text = pc.split_pattern(padded.rechunk().to_arrow(), " ")
    chunks, chunk_code = encode(by_text.values)

    for pattern, replacement in RESPELLINGS:
        chunks = chunks.str.replace_all(pattern, replacement)
    by_chunk = chunks.str.extract_all(TOKEN)
    pieces = by_chunk.explode(empty_as_null=False)
    piece_chunk = np.repeat(np.arange(len(chunks)), integers(by_chunk.list.len()))
    chunk_length = integers(chunks.str.len_chars())
    piece_offset = (
        starts_of(integers(pieces.str.len_chars())) - starts_of(chunk_length)[piece_chunk]
    )
    spellings, piece_spelling = encode(pieces)
    visible = ~spellings.str.contains(f"^{SPACE}").to_numpy()[piece_spelling]
    chunk_size = np.bincount(piece_chunk[visible], minlength=len(chunks))

    chunk_at = chunk_code.astype(np.intp)
    sizes = chunk_size.take(chunk_at)
    first_token = starts_of(sizes)
    chunk_start = starts_of((chunk_length + 1).take(chunk_at))
    piece = np.repeat(starts_of(chunk_size).take(chunk_at) - first_token, sizes)
    piece += np.arange(len(piece))
    start = np.repeat(chunk_start, sizes)
    start += piece_offset[visible].take(piece)
    first_chunk = integers(pl.Series(by_text.offsets))[:-1]
    return Tokens(
        Spellings.of(spellings),
        piece_spelling[visible].take(piece),
        start,
        chunk_start[first_chunk],
        first_token[first_chunk],
    )
