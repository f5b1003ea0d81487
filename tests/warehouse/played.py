"""A release whose characters and segments are written out, so that no rule of the build is tested.

The text is model-written.
"""

from pathlib import Path

import polars as pl

from warehouse.artifacts import Outcome, Spec, Store
from warehouse.releases.card import describe
from warehouse.releases.layout import SPLITS
from warehouse.releases.reading import Release
from warehouse.releases.schemas import TABLES, write_table

# Three games that commit 09c6c82 released.
FORMAT_1_RELEASE = Path(__file__).with_name("format_1_release")
SHEET = "Name: Ana Roe\nAge: 31\nHP 20/20\nShe mends nets and distrusts the tide."
CAST = {"ana": ("Ana Roe", "otter"), "tom": ("Tomas", "moth")}
# Each post's writer, and its pieces as (kind, whose, text).
POSTS = [
    ("master", [("narration", None, "Fog lay over the harbour, and the bell had stopped.")]),
    (
        "otter",
        [
            ("action", "ana", "Ana lifted the lantern."),
            ("ooc", None, "((Perception 1d20+3))"),
            ("speech", "ana", '"Who rang it last?"'),
        ],
    ),
    (
        "moth",
        [
            ("quote", None, "Who rang it last?"),
            ("speech", "tom", '"Nobody living," '),
            ("action", "tom", "Tomas said."),
        ],
    ),
    ("master", [("speech", "ana", '"Then we go up," you hear Ana say.')]),
    ("moth", [("action", "tom", "He swings at the rope, +4 to hit.")]),
    ("otter", [("action", "ana", "She climbed. " * 20 + "It was a long way.")]),
]


def _rows(story_id, split):
    tables = {name: [] for name in TABLES}
    keys = {"story_id": story_id, "split": split}
    tables["stories"].append(keys | {"title": "The bell", "tags": []})
    sheet_id = f"{story_id}-sheet"
    sheet = {"post_id": sheet_id, "tab": "char", "position": 0, "author_id": "otter", "text": SHEET}
    tables["posts"].append(keys | sheet)
    for who, (name, writer) in CAST.items():
        found = {"post_id": sheet_id, "evidence": "sheet"} if who == "ana" else {"evidence": "play"}
        row = {"character_id": f"{story_id}-{who}", "name": name, "author_id": writer}
        tables["characters"].append(keys | row | found | {"aliases": []})
    described = {"start": SHEET.index("She"), "end": len(SHEET), "character_id": f"{story_id}-ana"}
    tables["sentences"].append(keys | described | {"post_id": sheet_id})
    age = {"character_id": f"{story_id}-ana", "field": "age", "label": "Age", "value": "31"}
    tables["fields"].append(keys | age)
    for position, (writer, pieces) in enumerate(POSTS):
        post, text = keys | {"post_id": f"{story_id}-{position}"}, ""
        for kind, who, words in pieces:
            span = {"start": len(text), "end": len(text) + len(words.strip()), "kind": kind}
            tables["segments"].append(post | span | {"character_id": who and f"{story_id}-{who}"})
            text += words.strip() + " "
        row = {"tab": "ic", "position": position, "author_id": writer, "text": text.strip()}
        tables["posts"].append(post | row)
    return tables


def played_release(home):
    """One game a split, called `import:SPLIT`."""

    def write(folder):
        for split in SPLITS:
            for name, rows in _rows(f"import:{split}", split).items():
                if rows or split == "train":
                    schema = pl.DataFrame(TABLES[name].schema.empty_table()).schema
                    path = folder / f"{name}.parquet" / f"{split}-part-00000.parquet"
                    write_table(name, pl.DataFrame(rows, schema), path)
        describe(folder, version=spec.version, settings={}, rules=1)
        return Outcome()

    spec = Spec("corpus", 1, {})
    return Release(Store(home).publish(spec, write))
