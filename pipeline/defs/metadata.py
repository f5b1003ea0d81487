"""Artifacts, checks and progress as the UI shows them."""

import base64
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import dagster as dg

from warehouse.artifacts import Artifact, Check
from warehouse.home import Home

Results = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]


def tell(context: dg.AssetExecutionContext, message: str) -> None:
    """Report progress to the run's history and, where no progress bar shows, to standard error."""
    context.log.info(message)
    if not sys.stderr.isatty():
        print(f"{context.asset_key.to_user_string()}: {message}", file=sys.stderr)


def artifact_metadata(artifact: Artifact, extra: Mapping[str, Any]) -> dict[str, Any]:
    """The artifact's counts, and `extra`, which must never hold a member's own text.

    A value is a number, a string (shown as text), a list of dicts (a table), a PyArrow schema, a
    Path (a .png or .md is shown, anything else is named), or Dagster's own. None is left out.
    """
    shown = {
        name: value for name, value in {**artifact.counts, **extra}.items() if value is not None
    }
    where = {"version": artifact.version, "path": artifact.path}
    # Not `dagster/column_schema`, which the UI puts above every figure.
    columns = {name: shown.pop(name) for name, value in list(shown.items()) if _is_schema(value)}
    return {name: _value(value) for name, value in (shown | where | columns).items()}


def check_specs(asset: str, checks: Mapping[str, str]) -> list[dg.AssetCheckSpec]:
    return [
        dg.AssetCheckSpec(name, asset=asset, description=description, blocking=True)
        for name, description in checks.items()
    ]


def check_results(checks: Iterable[Check]) -> list[dg.AssetCheckResult]:
    return [
        dg.AssetCheckResult(passed=check.passed, check_name=check.name, description=check.message)
        for check in checks
    ]


def _value(value: Any) -> Any:
    if isinstance(value, Path):
        return {".png": _picture, ".md": _document}.get(value.suffix, dg.MetadataValue.path)(value)
    if _is_schema(value):
        return _columns(value)
    if isinstance(value, list):
        return _table(value)
    return float(f"{value:.4g}") if isinstance(value, float) else value


def _is_schema(value: Any) -> bool:
    return type(value).__module__.startswith("pyarrow")


def _picture(path: Path) -> dg.MarkdownMetadataValue:
    encoded = base64.b64encode(path.read_bytes()).decode()
    return dg.MetadataValue.md(f"![{path.stem}](data:image/png;base64,{encoded})")


def _table(rows: list[dict[str, Any]]) -> dg.TableMetadataValue:
    # A table's cells are shown as text, whereas Markdown would be interpreted.
    columns = [dg.TableColumn(name) for name in (rows[0] if rows else ())]
    records = [dg.TableRecord({name: _value(cell) for name, cell in row.items()}) for row in rows]
    return dg.MetadataValue.table(records, dg.TableSchema(columns))


def _document(path: Path) -> dg.MarkdownMetadataValue:
    front_matter = r"(?s)\A---\n.*?\n---\n"
    return dg.MetadataValue.md(re.sub(front_matter, "", path.read_text(encoding="utf-8")))


def _columns(schema: Any) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(
                field.name,
                str(field.type),
                (field.metadata or {}).get(b"description", b"").decode(),
            )
            for field in schema
        ]
    )


def raw_result(
    home: Home,
    sources: list[str],
    counts: dict[str, int],
    checks: Iterable[dg.AssetCheckResult] = (),
) -> dg.MaterializeResult[None]:
    """What the raw tables of `sources` hold, after a crawl or an import with these `counts`."""
    from warehouse import raw

    held = raw.snapshot(home, sources)
    columns = [dg.TableColumn(name, str(dtype)) for name, dtype in raw.POSTS.items()]
    return dg.MaterializeResult(
        metadata={
            **counts,
            "stories_held": held.stories().select("story_id").count().collect().item(),
            "dagster/row_count": held.posts().select("post_id").count().collect().item(),
            "path": dg.MetadataValue.path(home.raw),
            "columns": dg.TableSchema(columns),
        },
        data_version=dg.DataVersion(held.fingerprint()),
        check_results=list(checks),
    )
