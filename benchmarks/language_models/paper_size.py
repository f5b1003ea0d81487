"""A stand-in for the paper's corpus: its sizes, filled with Zipf-distributed words."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from modeling.lm.data.vocabulary import PretrainedVectors

STORIES = {"train": 1319, "dev": 20, "test": 100}
CHARACTERS = 9_771
ACTION_TOKENS, SHEET_TOKENS = 1_480_000, 2_950_000
SENTENCE_WORDS = 15
ACTION_SENTENCES = 3
WORDS = 40_000


def write_stand_in(folder: Path) -> PretrainedVectors:
    """Write `actions` and `descriptions`. No action is cut by g, and every sheet fills it."""
    random = np.random.default_rng(0)
    words = [f"w{number}" for number in range(WORDS)]
    shares = 1 / np.arange(1, WORDS + 1)
    splits = np.repeat(list(STORIES), list(STORIES.values()))
    sheet_sentences = round(SHEET_TOKENS / CHARACTERS / SENTENCE_WORDS)
    for name, rows, sentences in (
        ("actions", ACTION_TOKENS // SENTENCE_WORDS // ACTION_SENTENCES, ACTION_SENTENCES),
        ("descriptions", CHARACTERS, sheet_sentences),
    ):
        drawn = random.choice(WORDS, rows * sentences * SENTENCE_WORDS, p=shares / shares.sum())
        tokens = pa.array(words).take(drawn)
        for size in (SENTENCE_WORDS, sentences):
            tokens = pa.ListArray.from_arrays(np.arange(0, len(tokens) + 1, size), tokens)
        characters = np.arange(rows) % CHARACTERS
        stories = characters % len(splits)
        columns = {
            "story_id": stories.astype(str),
            "character_id": characters.astype(str),
            "position": np.arange(rows),
            "split": splits[stories],
            "tokens": tokens,
        }
        pq.write_table(pa.table(columns), folder / f"{name}.parquet")
    matrix = random.standard_normal((WORDS, 300), np.float32)
    return PretrainedVectors(words, matrix, [False] * WORDS)
