"""A batch of texts with their sentences and character mentions, and its normal form."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from pipeline.corpus.reading.mentions import Mentions, find_mentions
from pipeline.corpus.reading.names import find_names
from pipeline.corpus.reading.normal_form import NormalForm
from pipeline.corpus.reading.numbers import find_numbers
from pipeline.corpus.reading.spans import Spans
from warehouse.text.sentences import Sentences, find_sentences, offsets
from warehouse.text.tokens import Index, Tokens, encode, tokenize
from warehouse.text.vocabulary import Kind

PLACEHOLDERS = ("ENT", "NAME", "NUM")
NOBODY = -1


@dataclass(frozen=True)
class Reading:
    tokens: Tokens
    sentences: Sentences
    story_of_text: Index
    mentions: Mentions
    silent: Index  # tokens that the normal form leaves out: dice in the middle of a sentence

    @classmethod
    def of(cls, texts: pl.Series, story_of_text: Index, cast: pl.DataFrame) -> "Reading":
        """Read texts whose characters are known: `story` (an index), `name` and `aliases`."""
        tokens = tokenize(texts)
        sentences = find_sentences(tokens)
        mentions = find_mentions(tokens, sentences, story_of_text, cast)
        return cls(tokens, sentences, story_of_text, mentions, np.zeros(0, dtype=np.int64))

    def replacements(self, focus: Index) -> dict[str, Spans]:
        """The spans that each placeholder stands for, given each sentence's character."""
        mentions = self.mentions.spans
        own = self.mentions.mean(focus[self.sentences.of(mentions.first)])
        others = find_names(self.tokens, self.sentences, self.story_of_text, mentions)
        names = others.merged(mentions.take(~own))
        taken = np.zeros(len(self.tokens), dtype=bool)
        taken[mentions.covered()] = taken[others.covered()] = True
        numbers = find_numbers(self.tokens)
        numbers = numbers.take(~taken[numbers.first] & ~taken[numbers.last])
        return dict(zip(PLACEHOLDERS, (mentions.take(own), names, numbers), strict=True))

    def replaced_offsets(self, replacements: dict[str, Spans]) -> pl.DataFrame:
        """`text`, `start`, `end` and `token` of each replaced span, in order."""
        frames = [
            offsets(self.tokens, spans.first, spans.last).with_columns(token=pl.lit(placeholder))
            for placeholder, spans in replacements.items()
        ]
        return pl.concat(frames).sort("text", "start")

    def rewrite(self, replacements: dict[str, Spans]) -> NormalForm:
        tokens = self.tokens
        words, code = encode(pl.concat([pl.Series(PLACEHOLDERS), tokens.vocabulary.lower]))
        is_word = tokens.vocabulary.kinds & int(Kind.WORD) != 0
        word = np.where(is_word, code[len(PLACEHOLDERS) :], -1).take(tokens.spelling)
        for placeholder, spans in replacements.items():
            word[spans.covered()] = -1
            word[spans.first] = PLACEHOLDERS.index(placeholder)
        word[self.silent] = -1
        kept = np.flatnonzero(word >= 0)
        lengths = np.diff(np.searchsorted(kept, self.sentences.first), append=len(kept))
        return NormalForm(words, word.take(kept), lengths)
