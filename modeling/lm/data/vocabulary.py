"""The words that a model can predict, and the pretrained vectors that it starts from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from modeling.lm.data.texts import NO_WORDS, Codes, Floats, Lexicon, Passage, Texts, first_words
from modeling.lm.recipes import SCORED_WORDS, TEXT_NAMES, VOCABULARY_SIZE, Text
from warehouse.errors import InputError

SPECIALS = ("<eos>", "<unk>", "<bos>")
UNK, BOS = 1, 2
# Words seen once stand in for <unk>, which would otherwise never occur in training.
MIN_COUNT = 2
MIN_TRAINING_TOKENS = 50


class TooLittleTextError(InputError):
    """The training stories have next to none of one kind of text."""


def positions_in(words: Sequence[str], lexicon: Lexicon, missing: int) -> Codes:
    """For each code of the lexicon, its word's place in `words`."""
    places = {word: place for place, word in enumerate(words)}
    return np.fromiter((places.get(word, missing) for word in lexicon.codes), np.int32)


@dataclass(frozen=True)
class Vocabulary:
    """Words in falling order of their counts in the scored part of the training split."""

    words: list[str]
    counts: list[int]

    @classmethod
    def of(cls, texts: Texts, text: Text) -> "Vocabulary":
        scored = [first_words(p.codes, SCORED_WORDS[text]) for p in texts.split(text, "train")]
        codes = np.concatenate([NO_WORDS, *scored])
        if len(codes) < MIN_TRAINING_TOKENS:
            raise TooLittleTextError(
                f"Too little text to train on: the training stories have {len(codes)} tokens of "
                f"{TEXT_NAMES[text]}, and a model needs {MIN_TRAINING_TOKENS}. Add stories that "
                "have some; "
                "`rpg report` shows what the filters drop."
            )
        counts = dict(zip(texts.lexicon.codes, np.bincount(codes).tolist(), strict=False))
        common = [w for w, count in counts.items() if count >= MIN_COUNT and w not in SPECIALS]
        common.sort(key=lambda word: (-counts[word], word))
        del common[VOCABULARY_SIZE[text] - len(SPECIALS) :]
        known = [counts[word] for word in common]
        unknown = len(codes) - counts["<eos>"] - sum(known)
        return cls([*SPECIALS, *common], [counts["<eos>"], unknown, 0, *known])

    def __len__(self) -> int:
        return len(self.words)

    def ids(self, lexicon: Lexicon) -> Codes:
        """Index this with a passage's codes to get its token ids."""
        return positions_in(self.words, lexicon, UNK)

    def scored_ids(self, passages: Sequence[Passage], text: Text, lexicon: Lexicon) -> list[Codes]:
        """The tokens of each passage on which every model and baseline is scored."""
        ids = self.ids(lexicon)
        return [ids[first_words(passage.codes, SCORED_WORDS[text])] for passage in passages]

    def unigram_log_probs(self) -> Floats:
        smoothed = np.array(self.counts) + 0.5
        return np.asarray(np.log(smoothed / smoothed.sum()), np.float32)


@dataclass(frozen=True)
class PretrainedVectors:
    """Pretrained vectors, one row a word."""

    words: list[str]
    matrix: Floats
    stop: list[bool]

    @classmethod
    def read(cls, folder: Path) -> "PretrainedVectors":
        import pyarrow.parquet as pq

        table = pq.read_table(folder / "vectors.parquet")
        values = table["vector"].combine_chunks().flatten().to_numpy().astype(np.float32)
        matrix = values.reshape(table.num_rows, table.schema.field("vector").type.list_size)
        return cls(table["word"].to_pylist(), matrix, table["stop"].to_pylist())

    def content_words(self) -> "PretrainedVectors":
        """Without stop words, which side information leaves out."""
        kept = [row for row, stop in enumerate(self.stop) if not stop]
        return PretrainedVectors(
            [self.words[r] for r in kept], self.matrix[kept], [False] * len(kept)
        )

    def means(self, texts: Sequence[Codes], lexicon: Lexicon) -> Floats:
        """Each text's mean vector, zero where none of its words has one."""
        rows = positions_in(self.words, lexicon, -1)
        means = np.zeros((len(texts), self.matrix.shape[1]), np.float32)
        for mean, codes in zip(means, texts, strict=True):
            found = rows[codes]
            found = found[found >= 0]
            if len(found):
                mean[:] = self.matrix[found].mean(axis=0, dtype=np.float32)
        return means
