"""A release opens with none of our code."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow
import pyarrow.parquet as pq
import pytest

from tests.releases import add, build, game
from warehouse.releases.layout import table_files
from warehouse.releases.schemas import TABLES

pytestmark = pytest.mark.usefixtures("offline")


@pytest.fixture
def bare(home):
    """A release in which nothing survives the filters."""
    add(home, [{"story_id": 1, "tab": "ooc", "author": "a", "text": "Hello?"}])
    return build(home).path


def hugging_face(folder, name):
    import datasets

    return datasets.load_dataset(str(folder), name, split="all").to_list()


READERS = {
    "duckdb": lambda folder, name: (
        duckdb.sql(f"FROM '{folder}/{name}.parquet/*.parquet'").to_arrow_table().to_pylist()
    ),
    "pandas": lambda folder, name: pl.from_pandas(
        pd.read_parquet(folder / f"{name}.parquet")
    ).to_dicts(),
    "polars": lambda folder, name: pl.read_parquet(folder / f"{name}.parquet").to_dicts(),
    "pyarrow": lambda folder, name: pq.read_table(folder / f"{name}.parquet").to_pylist(),
    "datasets": hugging_face,
}


@pytest.mark.parametrize("reader", READERS)
def test_each_reader_gives_every_row_through_the_stable_path(release, reader):
    for name in ("stories", "posts", "characters", "descriptions", "actions"):
        rows = READERS[reader](release.path.parent / "current", name)
        assert len(rows) == release.counts[name] > 0
        expected = release.table(name).to_dicts()
        if reader == "datasets":  # which puts the splits in its own order
            rows, expected = (sorted(r, key=lambda row: row["story_id"]) for r in (rows, expected))
        assert rows == expected


@pytest.mark.parametrize("reader", ["duckdb", "pandas", "polars", "pyarrow"])
def test_an_empty_table_reads_as_no_rows(bare, reader):
    assert READERS[reader](bare, "actions") == []


def test_hugging_face_streams_an_empty_table(bare):
    import datasets

    with pytest.raises(ValueError, match="no data"):
        datasets.load_dataset(str(bare), "actions", split="train")
    assert list(datasets.load_dataset(str(bare), "actions", split="train", streaming=True)) == []


def test_hugging_face_does_not_serve_an_earlier_release_from_its_cache(home):
    for story_id in (1, 2):
        add(home, game(story_id))
        folder = build(home).path.parent / "current"
        assert len(hugging_face(folder, "stories")) == story_id


def test_every_file_has_its_tables_schema(release, bare):
    for folder in (release.path, bare):
        for name, table in TABLES.items():
            assert all(pq.read_schema(f).equals(table.schema) for f in table_files(folder, name))


CROISSANT = """
import json, sys, mlcroissant
dataset = mlcroissant.Dataset(sys.argv[1])  # Validates.
posts = [record["posts/post_id"].decode() for record in dataset.records("posts")]
sentence = next(iter(dataset.records("actions")))["actions/tokens"][0]
print(json.dumps([posts, len(sentence)]))
"""


def test_mlcroissant_validates_the_metadata_and_reads_by_it(release):
    # In a process of its own, since its log handler closes pytest's streams when Dagster starts.
    command = [sys.executable, "-c", CROISSANT, release.path / "croissant.json"]
    posts, tokens = json.loads(subprocess.check_output(command))
    assert posts == release.table("posts")["post_id"].to_list()
    assert tokens == len(next(release.actions()).tokens[0])


def test_the_metadata_has_all_that_croissant_requires(release):
    """The specification requires these, though mlcroissant does not."""
    metadata = json.loads((release.path / "croissant.json").read_bytes())
    assert all(metadata[key] for key in ("name", "description", "conformsTo", "distribution"))
    assert metadata["license"]["@type"] == "sc:CreativeWork"
    assert metadata["creator"]["@type"] == "sc:Organization"
    assert metadata["url"] == f"urn:rpg-corpus:release:{release.version}"
    assert metadata["datePublished"] == "2016-03-07"


def test_the_card_states_the_version_dates_counts_and_every_column(release):
    card = (release.path / "README.md").read_text(encoding="utf-8")
    assert release.version in card
    assert "| import | not known | 6 | 59 | 3 | 2016-03-02 | 2016-03-07 |" in card
    for name, table in TABLES.items():
        section = card.split(f"### {name}\n")[1].split("\n#")[0]
        assert all(f"| `{column.name}` |" in section for column in table.columns)
    manifest = json.loads((release.path / "manifest.json").read_bytes())
    assert {"README.md", "croissant.json"} <= set(manifest["checksums"])


def test_the_cards_examples_run(release, monkeypatch):
    import datasets

    monkeypatch.chdir(release.path)
    [block] = re.findall(r"(?s)```python\n(.*?)```", Path("README.md").read_text(encoding="utf-8"))
    modules = {"datasets": datasets, "duckdb": duckdb, "pandas": pd, "polars": pl}
    names = modules | {"os": os, "pyarrow": pyarrow}
    assert [len(eval(line, names)) for line in block.splitlines()] == [release.counts["posts"]] * 5
