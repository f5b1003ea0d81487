"""Remove from Dagster's history the runs that name a forgotten member or repeat their words.

Steps keep members' text out of it, but a file name or an error message can bring some in.
"""

import re
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from warehouse.errors import RpgError
from warehouse.home import Home
from warehouse.members.forgotten import LIST_FILE, ForgetList, plain_words

if TYPE_CHECKING:
    import dagster as dg

PHRASE_WORDS = 5
_DOOMED_TAG = "rpg/forgotten"
_RUN_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def erase(home: Home, gone: ForgetList, names: Collection[str], texts: Collection[str]) -> None:
    if not home.dagster.exists():
        return
    from pipeline.history.instance import open_instance

    holds_them = _detector(home, gone, names, texts)
    decided_at = (home.state / LIST_FILE).stat().st_mtime
    with open_instance(home) as instance:
        for record in instance.get_run_records():
            run = record.dagster_run
            if not run.is_finished and record.create_timestamp.timestamp() > decided_at:
                continue  # The run that is finishing an interrupted forget.
            if _DOOMED_TAG in run.tags or holds_them(_record_of(instance, run)):
                _delete_run(instance, run)
        kept_runs = set(instance.get_run_ids())
    for path in sorted(path for path in home.dagster.rglob("*") if path.is_file()):
        if _RUN_ID.match(path.name) and ".db" in path.name:
            if path.name[:36] not in kept_runs:
                path.unlink(missing_ok=True)
        elif path.suffix == ".db":
            _compact(path)
        elif path.suffix in (".log", ".out", ".err") and holds_them(
            path.read_text(encoding="utf-8", errors="replace")
        ):
            path.write_bytes(b"")


def _detector(
    home: Home, gone: ForgetList, names: Collection[str], texts: Collection[str]
) -> Callable[[str], bool]:
    phrases = {phrase for text in texts for phrase in _phrases(plain_words(text))}
    spaced_names = [f" {plain_words(name.replace('_', ' '))} " for name in names]

    def holds_them(record: str) -> bool:
        record = record.replace(str(home.root), " ")
        words = plain_words(record)
        spaced = f" {words.replace('_', ' ')} "
        return (
            any(name in spaced for name in spaced_names if name.strip())
            or any(map(gone.has_name, set(re.findall(r"[\w-]+", record))))
            or not phrases.isdisjoint(_phrases(words))
        )

    return holds_them


def _phrases(plain: str) -> Iterator[tuple[str, ...]]:
    words = plain.split()
    return zip(*(words[start:] for start in range(PHRASE_WORDS)), strict=False)


def _record_of(instance: "dg.DagsterInstance", run: "dg.DagsterRun") -> str:
    """Every string that the history keeps for a run."""
    from dagster_shared.serdes import pack_value

    def strings(value: object) -> Iterator[str]:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            for item in value.values():
                yield from strings(item)
        elif isinstance(value, list):
            for item in value:
                yield from strings(item)

    return "\n".join(strings(pack_value([run, *instance.all_logs(run.run_id)])))


def _delete_run(instance: "dg.DagsterInstance", run: "dg.DagsterRun") -> None:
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
