"""The dataset card that makes a release describe itself."""

import json
from collections.abc import Mapping, Sequence
from datetime import date
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import polars as pl
import pyarrow as pa

from warehouse.releases.by_story import scan_table
from warehouse.releases.croissant import RIGHTS, Publication, citation_of, croissant, tables_in
from warehouse.releases.layout import CARD, CROISSANT, SPLITS, split_patterns, table_pattern
from warehouse.releases.schemas import TABLES

READING = """\
## Reading it

From this folder:

```python
duckdb.sql("SELECT * FROM 'posts.parquet/*.parquet'")
pandas.read_parquet("posts.parquet")
polars.read_parquet("posts.parquet")
pyarrow.parquet.read_table("posts.parquet")
datasets.load_dataset(os.getcwd(), "posts", split="all")
```

Each file holds stories of one split, so Hugging Face's `train`, `dev` and `test` are the corpus's.
"""


def describe(
    folder: Path,
    *,
    version: str,
    settings: Mapping[str, Any],
    rules: str | int,
    terms: str | None = None,
) -> None:
    """Write the card and the Croissant metadata for the tables in `folder`.

    `terms` is what a crawled site asks of those who use its content.
    Neither file holds a clock time or a member's words, so the same inputs give the same bytes.
    """
    citation = citation_of(version, rules)
    template = files("warehouse.releases").joinpath("card_template.md").read_text(encoding="utf-8")
    card = tables_front_matter(folder, version) + Template(template).substitute(
        version=version,
        sources=_sources(folder) + (f"\n\n{terms}" if terms else ""),
        splits=_splits(folder),
        rules=rules,
        settings=json.dumps(settings, indent=2, sort_keys=True, ensure_ascii=False, default=str),
        tables="\n\n".join(_table_section(folder, name) for name in tables_in(folder)),
        reading=READING,
        rights=RIGHTS,
        citation=citation,
    )
    (folder / CARD).write_text(card, encoding="utf-8")
    # The newest post stands in for the day of publication, and the epoch if none has a date.
    newest = (
        scan_table(folder, "posts").select(pl.col("posted_at").max().dt.date()).collect().item()
    )
    metadata = croissant(folder, version, citation, Publication(newest or date(1970, 1, 1)))
    (folder / CROISSANT).write_text(json.dumps(metadata, indent=2) + "\n", encoding="utf-8")


def tables_front_matter(folder: Path, version: str) -> str:
    configs = {
        name: split_patterns(folder, name) or {"train": table_pattern(folder, name)}
        for name in tables_in(folder)
    }
    return front_matter(configs, f"Release {version}")


def front_matter(configs: Mapping[str, Mapping[str, str]], identity: str) -> str:
    """How Hugging Face finds the files of each configuration and split.

    Its cache goes by the folder's name and this text, so `identity` must differ if the rows do.
    """
    lines = ["pretty_name: Forum role-play corpus", "license: other"]
    lines += ["task_categories:", "- text-generation", "configs:"]
    for name, patterns in configs.items():
        lines += [f"- config_name: {name}", f"  description: {identity}", "  data_files:"]
        for split, pattern in patterns.items():
            lines += [f"  - split: {split}", f"    path: {pattern}"]
        lines += ["  default: true"] * (name == "posts")
    return "\n".join(["---", *lines, "---", "", ""])


def _sources(folder: Path) -> str:
    # Only characters of a host name pass, so an imported URL cannot put markup in the card.
    site = pl.col("url").str.extract(r"^https?://([A-Za-z0-9.-]+)")
    days = pl.col("posted_at").dt.date()
    sources = (
        scan_table(folder, "posts")
        .group_by(source=pl.col("story_id").str.split(":").list.first())
        .agg(
            site=site.min(),
            stories=pl.col("story_id").n_unique(),
            posts=pl.len(),
            writers=pl.col("author_id").drop_nulls().n_unique(),
            first=days.min(),
            last=days.max(),
        )
        .sort("source")
        .collect()
    )
    headers = ("Source", "Site", "Stories", "Posts", "Writers", "First post", "Last post")
    return _markdown_table(headers, sources.rows())


def _splits(folder: Path) -> str:
    tables = ("stories", "descriptions", "actions")
    counts = [
        dict(scan_table(folder, name).group_by("split").len().collect().rows()) for name in tables
    ]
    rows = [(split, *(n.get(split, 0) for n in counts)) for split in SPLITS]
    return _markdown_table(("Split", *map(str.capitalize, tables)), rows)


def _table_section(folder: Path, name: str) -> str:
    rows = scan_table(folder, name).select(pl.len()).collect().item()
    columns = [(f"`{c.name}`", _type_name(c.type), c.description) for c in TABLES[name].columns]
    listing = _markdown_table(("Column", "Type", "Meaning"), columns)
    return f"### {name}\n\n{TABLES[name].description} Rows: {rows:,}.\n\n{listing}"


def _type_name(kind: pa.DataType) -> str:
    return f"list of {_type_name(kind.value_type)}" if pa.types.is_list(kind) else str(kind)


def _markdown_table(headers: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    def cell(value: Any) -> str:
        if value is None:
            return "not known"
        return f"{value:,}" if isinstance(value, int) else str(value).replace("|", r"\|")

    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)
