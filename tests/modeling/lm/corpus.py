"""A tiny release in which a character's trade decides the words of its sheet and its actions."""

import random
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from modeling.lm.data.texts import Texts
from modeling.lm.data.vocabulary import PretrainedVectors
from modeling.lm.recipes import MODELS, best_recipe, paper_recipe
from modeling.lm.training.options import TrainingOptions
from modeling.lm.training.trainer import train

TRADES = {
    "hunter": ["bow", "deer", "forest"],
    "sailor": ["rope", "ship", "harbour"],
    "smith": ["hammer", "anvil", "forge"],
    "monk": ["candle", "bell", "chapel"],
}
VERBS = ["took", "watched", "left", "found"]
STOP = ["the", "a", "is", "near"]


def write_release(folder, stories=44, seed=0, has_sheet=lambda story, place: True):
    rng = random.Random(seed)
    tables = {"actions": [], "descriptions": [], "pretraining": [], "characters": []}
    for story in range(stories):
        split = "test" if story < 6 else "dev" if story < 10 else "train"
        for place, trade in enumerate(rng.sample(sorted(TRADES), 3)):
            things = TRADES[trade]
            keys = {"story_id": f"s:{story}", "character_id": f"c:{story}-{place}", "split": split}
            sheet = [["ENT", "is", "a", trade], ["ENT", "likes", "the", rng.choice(things)]]
            posts = [("char", "descriptions", place, sheet)] * has_sheet(story, place)
            sheet_id = f"p:{story}-char{place}" if posts else None
            tables["characters"].append(keys | {"post_id": sheet_id})
            for turn in range(2):
                word = f"{split}word{story}{place}{turn}" if rng.random() < 0.1 else "NAME"
                action = [["ENT", rng.choice(VERBS), "the", rng.choice(things), "near", word]]
                posts.append(("ic", "actions", 3 * turn + place, action * rng.randint(1, 2)))
            for tab, table, position, tokens in posts:
                row = keys | {"post_id": f"p:{story}-{tab}{position}", "position": position}
                tables[table].append(row | {"tokens": tokens})
                if split == "train":
                    tables["pretraining"].append(row | {"tab": tab, "tokens": tokens})
    for name, rows in tables.items():
        pq.write_table(pa.Table.from_pylist(rows), folder / f"{name}.parquet")
    words = [*TRADES, *(word for things in TRADES.values() for word in things), *VERBS, *STOP]
    matrix = np.random.default_rng(seed).normal(size=len(words) * 12).astype(np.float32)
    vectors = pa.FixedSizeListArray.from_arrays(matrix, 12)
    table = pa.table({"word": words, "vector": vectors, "stop": [w in STOP for w in words]})
    pq.write_table(table, folder / "vectors.parquet")
    return folder


def tiny(recipe, model="action-lms", **changes):
    """The recipe, at a size that trains in a second."""
    if recipe == "paper":
        base = paper_recipe(model)
        small = {"features": base.features and 16, "epochs": 4, "dropout": 0.1}
        small["feature_scale"] = 1  # or four epochs would not be enough to learn from the sheet
    else:
        base = best_recipe(0)
        small = {"memory": 48, "h": 24, "epochs": 4, "pretraining_epochs": 1}
    sizes = {"hidden": 16, "embedding": 16, "window": 16, "samples": 16, "learning_rate": 0.02}
    return replace(base, **sizes | small | changes)


def trained(release, model, recipe, **run):
    run = TrainingOptions(**{"device": "cpu"} | run)
    return train(MODELS[model], recipe, Texts(release), PretrainedVectors.read(release), run)
