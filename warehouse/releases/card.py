"""The dataset card that makes a release describe itself."""

import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.releases.croissant import croissant
from warehouse.releases.layout import CARD, CROISSANT, table_files, table_names, table_pattern
from warehouse.releases.schemas import TABLES

RIGHTS = (
    "The writers keep the copyright in their posts. This release grants no licence to them: "
    "check the source's terms before you share it."
)


def describe(folder: Path, *, version: str, settings: Mapping[str, Any], rules: str | int) -> None:
    """Write the card and the Croissant metadata for the tables in `folder`.

    Neither holds a clock time or a member's words, so the same inputs give the same bytes.
    """
    tables = [name for name in TABLES if name in table_names(folder)]
    citation = (
        f"@misc{{rpg-corpus-{version},\n"
        f"  title = {{Forum role-play corpus, release {version}}},\n"
        f"  note = {{Built with rpg-corpus, rules version {rules}}}\n}}"
    )
    template = files("warehouse").joinpath("card_template.md").read_text(encoding="utf-8")
    card = Template(template).substitute(
        version=version,
        configs="\n".join(_config(folder, name, version) for name in tables),
        sources=_sources(folder),
        splits=_splits(folder),
        rules=rules,
        settings=json.dumps(settings, indent=2, sort_keys=True, ensure_ascii=False, default=str),
        tables="\n\n".join(_table_section(folder, name) for name in tables),
        posts_pattern=table_pattern(folder, "posts"),
        rights=RIGHTS,
        citation=citation,
    )
    (folder / CARD).write_text(card, encoding="utf-8")
    metadata = croissant(folder, tables, version=version, rights=RIGHTS, citation=citation)
    (folder / CROISSANT).write_text(json.dumps(metadata, indent=2) + "\n", encoding="utf-8")


def _scan(folder: Path, name: str) -> pl.LazyFrame:
    return pl.scan_parquet(table_files(folder, name), glob=False)


def _config(folder: Path, name: str, version: str) -> str:
    """How Hugging Face finds a table."""
    lines = [
        f"- config_name: {name}",
        f"  data_files: {table_pattern(folder, name)}",
        # Its cache goes by the folder's name and this text, and `current` keeps its name.
        f"  description: Release {version}",
    ]
    return "\n".join(lines + ["  default: true"] * (name == "posts"))


def _sources(folder: Path) -> str:
    # Only characters of a host name pass, so an imported URL cannot put markup in the card.
    site = pl.col("url").str.extract(r"^https?://([A-Za-z0-9.-]+)")
    days = pl.col("posted_at").dt.date()
    sources = (
        _scan(folder, "posts")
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
    counts = [dict(_scan(folder, name).group_by("split").len().collect().rows()) for name in tables]
    rows = [(split, *(n.get(split, 0) for n in counts)) for split in ("train", "dev", "test")]
    return _markdown_table(("Split", *map(str.capitalize, tables)), rows)


def _table_section(folder: Path, name: str) -> str:
    rows = sum(pq.read_metadata(path).num_rows for path in table_files(folder, name))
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
