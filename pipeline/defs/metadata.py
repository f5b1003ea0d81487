"""Artifacts, checks and progress as the UI shows them."""

import base64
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

    A value is a number, a string (shown as text), a list of dicts (a table), a PyArrow schema, or
    a Path (a .png is shown, anything else is linked). A schema's key ends in its table's name.
    """
    shown = {**artifact.counts, **extra}
    schemas = {name: value for name, value in shown.items() if _is_schema(value)}
    return {
        "version": artifact.version,
        "path": dg.MetadataValue.path(artifact.path),
        **{name: _value(value) for name, value in shown.items() if name not in schemas},
        **({"dagster/column_schema": _columns(schemas)} if schemas else {}),
    }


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
        return _picture(value) if value.suffix == ".png" else dg.MetadataValue.path(value)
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


def _columns(schemas: Mapping[str, Any]) -> dg.TableSchema:
    """All tables' columns in one list, since an asset's page has room for one."""
    return dg.TableSchema(
        [
            dg.TableColumn(
                f"{title.split()[-1]}.{field.name}" if len(schemas) > 1 else field.name,
                str(field.type),
                (field.metadata or {}).get(b"description", b"").decode(),
            )
            for title, schema in schemas.items()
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
            "dagster/column_schema": dg.TableSchema(columns),
            "path": dg.MetadataValue.path(home.raw),
        },
        data_version=dg.DataVersion(held.fingerprint()),
        check_results=list(checks),
    )
