"""Each asset's last materialisation, with the versions that Dagster judges it by.

Dagster has no public call that reads or writes these versions, so the names of its tags are here.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import dagster as dg

_DATA_VERSION = "dagster/data_version"
_IS_OURS = "dagster/data_version_is_user_provided"
_CODE_VERSION = "dagster/code_version"
_INPUT_VERSION = "dagster/input_data_version/"
_INPUT_EVENT = "dagster/input_event_pointer/"
NEVER_MATERIALIZED = "INITIAL"


@dataclass(frozen=True)
class Materialized:
    version: str
    code_version: str | None
    inputs: Mapping[str, str]
    metadata: Mapping[str, Any]
    time: datetime
    run_id: str

    def outdated_by(
        self, code_version: str | None, deps: Iterable[str], versions: Mapping[str, str]
    ) -> str:
        """Why Dagster would call it unsynced, given each asset's version; or else nothing."""
        if code_version and code_version != self.code_version:
            return "its code version changed"
        now = {dep: versions.get(dep, NEVER_MATERIALIZED) for dep in deps}
        names = sorted(now.keys() | self.inputs.keys())
        return ", ".join(f"{dep} changed" for dep in names if now.get(dep) != self.inputs.get(dep))


def latest(instance: dg.DagsterInstance) -> dict[str, Materialized]:
    entries = (record.asset_entry for record in instance.get_asset_records())
    return {
        entry.asset_key.to_user_string(): _read(entry.last_materialization)
        for entry in entries
        if entry.last_materialization
    }


def earlier(instance: dg.DagsterInstance, name: str, version: str) -> Materialized | None:
    """The last materialisation of that version, if it is a recent one."""
    records = instance.fetch_materializations(dg.AssetKey.from_user_string(name), 50).records
    events = (_read(record.event_log_entry) for record in records)
    return next((event for event in events if event.version == version), None)


def report(instance: dg.DagsterInstance, name: str, event: Materialized, description: str) -> None:
    """Make `event` the asset's last materialisation, outside any run."""
    tags = {_DATA_VERSION: event.version, _IS_OURS: "true", _CODE_VERSION: event.code_version or ""}
    tags |= {_INPUT_VERSION + dep: version for dep, version in event.inputs.items()}
    tags |= {_INPUT_EVENT + dep: "NULL" for dep in event.inputs}
    key = dg.AssetKey.from_user_string(name)
    instance.report_runless_asset_event(
        dg.AssetMaterialization(key, description, event.metadata, tags=tags)
    )


def _read(entry: dg.EventLogEntry) -> Materialized:
    event = entry.asset_materialization
    assert event
    tags = event.tags or {}
    inputs = {
        tag.removeprefix(_INPUT_VERSION): version
        for tag, version in tags.items()
        if tag.startswith(_INPUT_VERSION)
    }
    return Materialized(
        tags.get(_DATA_VERSION, NEVER_MATERIALIZED),
        tags.get(_CODE_VERSION),
        inputs,
        event.metadata,
        datetime.fromtimestamp(entry.timestamp, UTC),
        entry.run_id,
    )
