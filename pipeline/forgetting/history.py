"""Remove from Dagster's history the runs that name a forgotten member or repeat their words.

Steps keep members' text out of it, but a file name or an error message can bring some in.
"""

import json
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

import dagster as dg

from pipeline.forgetting.wording import Writings
from pipeline.history.instance import open_instance
from warehouse.errors import RpgError
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList
from warehouse.members.in_text import MAX_RUNS, bare_handles
from warehouse.members.names import RUN

_DOOMED_TAG = "rpg/forgotten"
_RUN_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_NO_RUN = ""
# What stands under these keys is the code's own wording, whoever has it for a handle.
_OUR_WORDS = {"__class__", "__enum__", "stack", "cls_name", "step_key", "path", "event_type_value"}
_OUR_WORDS |= {"job_name", "pipeline_name", "check_name", "label", "name"}


def erase(home: Home, gone: ForgetList, texts: Collection[str]) -> None:
    if not (home.dagster / "dagster.yaml").exists():
        return
    finder = _Finder(home, gone, Writings(texts))
    decided_at = home.forget_list.stat().st_mtime
    with open_instance(home) as instance:
        for record in instance.get_run_records():
            run = record.dagster_run
            if not run.is_finished and record.create_timestamp.timestamp() > decided_at:
                continue  # The run that is finishing an interrupted forget.
            if _DOOMED_TAG in run.tags or finder.is_in_run(run, instance.all_logs(run.run_id)):
                _delete_run(instance, run)
        _erase_outside_runs(instance, finder)
        kept_runs = set(instance.get_run_ids())
    for path in sorted(path for path in home.dagster.glob("*/**/*") if path.is_file()):
        folder = path.relative_to(home.dagster).parts[0]
        if folder == "history" and _RUN_ID.match(path.name) and ".db" in path.name:
            if path.name[:36] not in kept_runs:
                path.unlink(missing_ok=True)
        elif folder in ("history", "schedules") and path.suffix == ".db":
            _compact(path)
        elif folder in ("logs", "storage") and path.suffix in (".log", ".out", ".err"):
            text = path.read_text(encoding="utf-8", errors="replace")
            if finder.is_in(text):
                path.write_bytes(b"")


class _Finder:
    def __init__(self, home: Home, gone: ForgetList, writings: Writings) -> None:
        self._home, self._gone, self._writings = home, gone, writings

    def is_in_run(self, run: dg.DagsterRun, events: Collection[dg.EventLogEntry]) -> bool:
        files = (value for key, value in _strings(run.run_config) if key == "files")
        return any(map(self._names_file, files)) or self.is_in_records([run, *events])

    def is_in_records(self, records: Collection[dg.DagsterRun | dg.EventLogEntry]) -> bool:
        found = {
            pair for each in records for pair in _strings(json.loads(dg.serialize_value(each)))
        }
        ours = {value.lower() for key, value in found if key in _OUR_WORDS}
        return self.is_in("\n".join(value for key, value in found if key != "stack"), ours)

    def is_in(self, text: str, ours: Collection[str] = ()) -> bool:
        """A name that is an ordinary word, such as Step, is in every run, and shows nothing."""
        text = text.replace(str(self._home.root), " ")
        handles = bare_handles(text, self._gone.knows_in(""))
        is_named = any(text[start:end].lower() not in ours for start, end, _ in handles)
        return is_named or self._writings.are_echoed_in(text)

    def _names_file(self, file: str) -> bool:
        runs = RUN.findall(Path(file).stem)
        return any(
            self._gone.has_name(" ".join(runs[start : start + length]))
            for start in range(len(runs))
            for length in range(1, MAX_RUNS + 1)
        )


def _strings(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Every string in a JSON value, with the key that it stands under."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for inner, item in value.items():
            yield from _strings(item, inner)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, key)


def _erase_outside_runs(instance: dg.DagsterInstance, finder: _Finder) -> None:
    """A materialisation that is reported outside a run repeats the metadata of an earlier one."""
    events = instance.all_logs(_NO_RUN)
    if finder.is_in_records(events):
        keys = {
            each.asset_materialization.asset_key for each in events if each.asset_materialization
        }
        instance.wipe_assets(list(keys))
        instance.event_log_storage.delete_events(_NO_RUN)


def _delete_run(instance: dg.DagsterInstance, run: dg.DagsterRun) -> None:
    # The tag marks the run for a second try, by when its events may be half gone.
    instance.add_run_tags(run.run_id, {_DOOMED_TAG: "true"})
    # An asset keeps a copy of its last materialisation, and a check of its results.
    copied = {
        record.asset_entry.asset_key
        for record in instance.get_asset_records()
        if (last := record.asset_entry.last_materialization) and last.run_id == run.run_id
    }
    for entry in instance.all_logs(run.run_id):
        result = entry.dagster_event and entry.dagster_event.event_specific_data
        if getattr(result, "passed", True) is False:
            copied.add(result.asset_key)  # type: ignore[union-attr]
    instance.wipe_assets(list(copied))
    instance.event_log_storage.delete_events(run.run_id)
    instance.delete_run(run.run_id)


def _compact(database: Path) -> None:
    """SQLite leaves deleted rows in free pages and in its write-ahead log."""
    with closing(sqlite3.connect(database, timeout=60, isolation_level=None)) as connection:
        try:
            connection.execute("VACUUM")
            busy = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        except sqlite3.OperationalError as error:
            raise RpgError(
                f"{database} could not be compacted ({error}). Stop `rpg ui`, then forget again."
            ) from error
    if busy:
        raise RpgError(f"{database} is in use. Stop `rpg ui`, then forget again.")
