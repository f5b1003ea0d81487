"""Artifacts, checks and progress as the UI shows them."""

import base64
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import dagster as dg

from pipeline.steps.base import Step
from warehouse.artifacts import Artifact, Check

Results = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]


def tell(context: dg.AssetExecutionContext, message: str) -> None:
    """Report progress to the run's history and, where no progress bar shows, to standard error."""
    context.log.info(message)
    if not sys.stderr.isatty():
        print(f"{context.asset_key.to_user_string()}: {message}", file=sys.stderr)


def artifact_metadata(step: Step, artifact: Artifact, *, reused: bool) -> dict[str, Any]:
    shown = {name: _value(value) for name, value in step.display(artifact).items()}
    schemas = [v for v in shown.values() if isinstance(v, dg.TableSchemaMetadataValue)]
    return {
        "version": artifact.version,
        "path": dg.MetadataValue.path(artifact.path),
        "reused": reused,
        **artifact.counts,
        **shown,
        # The UI gives one schema a place of its own on the asset's page.
        **({"dagster/column_schema": schemas[0]} if schemas else {}),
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
    if type(value).__module__.startswith("pyarrow"):
        return dg.MetadataValue.table_schema(dg.TableSchema([_column(field) for field in value]))
    return value


def _picture(path: Path) -> dg.MarkdownMetadataValue:
    encoded = base64.b64encode(path.read_bytes()).decode()
    return dg.MetadataValue.md(f"![{path.stem}](data:image/png;base64,{encoded})")


def _table(rows: list[dict[str, Any]]) -> dg.TableMetadataValue:
    # A table's cells are shown as text, whereas Markdown would be interpreted.
    columns = [dg.TableColumn(name) for name in (rows[0] if rows else ())]
    return dg.MetadataValue.table([dg.TableRecord(row) for row in rows], dg.TableSchema(columns))


def _column(field: Any) -> dg.TableColumn:
    description = (field.metadata or {}).get(b"description", b"").decode()
    return dg.TableColumn(field.name, str(field.type), description)
