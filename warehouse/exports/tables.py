"""Exports that keep a release's tables: JSON Lines, CSV, and sentences for language modelling."""

from pathlib import Path

import polars as pl

from warehouse.releases.layout import SPLITS
from warehouse.releases.reading import Release

_ISO_TIME = "%Y-%m-%dT%H:%M:%S%.fZ"
# What a spreadsheet would run. A cell that already starts with the guard gets another, so that
# taking one off always gives the text back.
FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r'])"


def write_jsonl(release: Release, folder: Path) -> None:
    for name in release.tables:
        rows = release.scan(name).with_columns(
            pl.col(pl.Datetime("us", "UTC")).dt.strftime(_ISO_TIME)
        )
        rows.sink_ndjson(folder / f"{name}.jsonl")


def write_csv(release: Release, folder: Path) -> None:
    for name in release.tables:
        rows = release.scan(name)
        lists = [column for column, kind in rows.collect_schema().items() if kind == pl.List]
        rows.with_columns(map(_as_json, lists)).with_columns(
            pl.col(pl.String).str.replace(FORMULA, "'${1}")
        ).sink_csv(
            folder / f"{name}.csv",
            include_bom=True,  # Without it, Excel reads UTF-8 as a local code page.
            quote_style="non_numeric",
            datetime_format=_ISO_TIME,
        )


def write_sentences(release: Release, folder: Path) -> None:
    for name in ("actions", "descriptions"):
        for split in SPLITS:
            sentences = release.scan(name).filter(split=split).select(pl.col("tokens").explode())
            sentences.select(pl.col("tokens").list.join(" ")).filter(
                pl.col("tokens") != ""
            ).sink_csv(folder / f"{name}.{split}.txt", include_header=False, quote_style="never")


def _as_json(column: str) -> pl.Expr:
    in_object = pl.struct(v=column).struct.json_encode()
    return in_object.str.strip_prefix('{"v":').str.strip_suffix("}").alias(column)
