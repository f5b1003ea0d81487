"""The default vectors and a lexicon, taken once out of en_core_web_lg so that they load at once."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from modeling.vectors.spacy_model import RELEASE, model_folder
from modeling.vectors.table import Floats, WordVectors, cached

LEXICON_VERSION = 3  # the tagger's weights depend on the order of the words
UNSEEN_RANK = 1_000_000  # the rank of a spelling that the model has not seen


@dataclass(frozen=True, eq=False)
class English:
    """The default vectors and, row for row, what else the model knows of each word.

    `lower_rank` and `title_rank` say how common the word is in lower case and with a capital.
    `noun`, `verb` and `adj` hold its root when used as one, or null if WordNet has no such use.
    """

    vectors: WordVectors
    lexicon: pl.DataFrame


@cache
def english() -> English:
    """Load the default vectors; the first call on a machine downloads and prepares them."""
    lexicon, matrix = cached(f"{RELEASE}-{LEXICON_VERSION}", lambda: _extract(model_folder()))
    return English(WordVectors(lexicon["word"], matrix), lexicon)


def _extract(model: Path) -> tuple[pl.DataFrame, Floats]:
    import srsly
    from spacy.strings import StringStore

    spellings = StringStore().from_disk(model / "vocab" / "strings.json")
    # The model lists its keys commonest first, which is its only record of frequency.
    keys = srsly.read_msgpack(model / "vocab" / "key2row")
    entries = pl.DataFrame(
        {"spelling": [spellings[key] for key in keys], "row": list(keys.values())}
    ).with_row_index("rank")
    spelling, rank = pl.col("spelling"), pl.col("rank").cast(pl.Int32)
    lower = spelling == spelling.str.to_lowercase()
    title = spelling.str.contains(r"^\p{Lu}\P{Lu}*$")
    words = entries.group_by(word=spelling.str.to_lowercase(), maintain_order=True).agg(
        pl.col("row").first(),
        lower_rank=pl.when(lower).then(rank).otherwise(UNSEEN_RANK).min(),
        title_rank=pl.when(title).then(rank).otherwise(UNSEEN_RANK).min(),
    )
    matrix = np.load(model / "vocab" / "vectors", mmap_mode="r")[words["row"].to_numpy()]
    return words.drop("row").with_columns(_roots(model, words["word"].to_list())), matrix


def _roots(model: Path, words: list[str]) -> list[pl.Series]:
    """Apply the tables of spaCy's lemmatiser to every word, for each part of speech."""
    from spacy.lookups import Lookups

    tables = Lookups().from_disk(model / "lemmatizer" / "lookups")
    rank = {word: place for place, word in enumerate(words)}
    columns = []
    for part in ("noun", "verb", "adj"):
        known = set(tables.get_table("lemma_index")[part]) & rank.keys()
        candidates: dict[str, list[str]] = {}
        for ending, replacement in tables.get_table("lemma_rules")[part]:
            for root in known:
                if root.endswith(replacement) and len(root) > 1:
                    form = root.removesuffix(replacement) + ending
                    candidates.setdefault(form, []).append(root)
        roots = {form: min(found, key=rank.__getitem__) for form, found in candidates.items()}
        roots |= {root: root for root in known}
        roots |= {form: found[0] for form, found in tables.get_table("lemma_exc")[part].items()}
        columns.append(pl.Series(part, [roots.get(word) for word in words], pl.String))
    return columns
