"""How unexpected each action is to a trained action model."""

import math
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from modeling.lm.data.texts import EOS, Passage, Texts, grouped
from modeling.lm.model import LanguageModel

STORIES_AT_ONCE = 200
_KEYS = ["story_id", "post_id", "character_id", "split"]


def write_surprisal(
    model: LanguageModel, texts: Texts, folder: Path, report: Callable[[str], None]
) -> dict[str, int | float]:
    """Bits a token, <eos> included, for every filtered sentence and post, however long."""
    stories = list(grouped(texts.filtered["action"], lambda p: p.story_id).values())
    sides = texts.sides("action")
    tables = []
    for start in range(0, len(stories), STORIES_AT_ONCE):
        report(f"story {start:,} of {len(stories):,}")
        passages = [p for story in stories[start : start + STORIES_AT_ONCE] for p in story]
        scores = model.scorer(passages, sides, texts.lexicon, sys.maxsize).log_probs(rough=True)
        tables.append(_sentences(passages, np.concatenate(scores) / -math.log(2)))
    sentences = pa.concat_tables(tables)
    posts = sentences.group_by(_KEYS, use_threads=False).aggregate(
        [("tokens", "sum"), ("bits", "sum")]
    )
    posts = posts.rename_columns({"tokens_sum": "tokens", "bits_sum": "bits"})
    for name, table in (("sentences", sentences), ("posts", posts)):
        per_token = table.append_column("surprisal", pc.divide(table["bits"], table["tokens"]))
        pq.write_table(per_token.drop_columns("bits"), folder / f"{name}.parquet")
    mean = pc.sum(posts["bits"]).as_py() / pc.sum(posts["tokens"]).as_py()
    return {"sentences": sentences.num_rows, "posts": posts.num_rows, "mean_bits": mean}


def _sentences(passages: list[Passage], bits: np.ndarray) -> pa.Table:
    ends = np.flatnonzero(np.concatenate([passage.codes for passage in passages]) == EOS) + 1
    starts = np.concatenate([[0], ends[:-1]])
    counts = [np.count_nonzero(passage.codes == EOS) for passage in passages]
    owners = np.repeat(np.arange(len(passages)), counts)
    return pa.table(
        {
            **{key: pa.array([getattr(p, key) for p in passages]).take(owners) for key in _KEYS},
            "sentence": np.concatenate([np.arange(1, count + 1) for count in counts]),
            "tokens": ends - starts,
            "bits": np.add.reduceat(bits.astype(np.float64), starts),
        }
    )
