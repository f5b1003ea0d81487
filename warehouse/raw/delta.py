"""One Delta Lake table, which notices when its files are damaged, lost or put back in time."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl
from deltalake import DeltaTable, Schema, write_deltalake
from deltalake.exceptions import DeltaError

from warehouse.artifacts import digest, require_known_format
from warehouse.errors import InputError, RpgError
from warehouse.files import make_private_folder, read_json, write_json
from warehouse.raw.data_files import new_files, removal
from warehouse.tabular.parquet import read_frames

FORMAT_VERSION = 2
# A build that is running may still be reading the files of an earlier commit.
KEEP_OLD_FILES_HOURS = 24


class DamagedTableError(RpgError):
    """A raw table is not what was last committed to it."""


class Commit(NamedTuple):
    """A table's place in time. A table that is made anew comes after the one that it replaces."""

    created_at: int
    version: int
    files: str


@dataclass(frozen=True)
class RawTable:
    """One Delta table with a unique key. Each write is one atomic commit."""

    path: Path
    schema: pl.Schema
    key: str
    # Records the last commit, outside the tables' folder, so that it outlasts their loss.
    receipt: Path
    # What the user can do about a damaged table.
    cure: str

    def files(self) -> list[str]:
        """The Parquet files of the latest commit."""
        return self._whole_files(self._open())

    def checked_files(self) -> list[str]:
        """The same, unless the table is older than its last commit."""
        # The receipt is read first, since a writer may commit between the two.
        stored = read_json(self.receipt)
        table = self._open()
        if stored:
            last, found = Commit(**stored), _commit_of(table)
            if found is None:
                raise self._damaged("has lost its files or its log")
            if found[:2] < last[:2] or (found[:2] == last[:2] and found != last):
                raise self._damaged("lacks its latest changes")
        return self._whole_files(table)

    def latest_commit(self) -> Commit | None:
        return _commit_of(self._open())

    def scan(self) -> pl.LazyFrame:
        return scan_files(self.files(), self.schema)

    def batches(self, files: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        """The rows of these files, or of all, in order and a few megabytes at a time."""
        for file in self.files() if files is None else files:
            yield from map(self.conform, read_frames(Path(file), self.schema.__contains__))

    def rewrite(self, files: Sequence[str], rows: Iterable[pl.DataFrame]) -> None:
        """Drop these of the table's files and add `rows`, in one commit and in little memory."""
        table = self._open_for_writing()
        schema = pl.DataFrame(schema=self.schema).to_arrow().schema
        with new_files(self.path, (self.conform(batch) for batch in rows)) as added:
            table = table or DeltaTable.create(
                _uri(self.path), Schema.from_arrow(schema), configuration=self._configuration
            )
        dropped = [removal(Path(file)) for file in files]
        table.create_write_transaction([*added, *dropped], "append", table.schema())
        self.accept()
        if files:
            self.vacuum(KEEP_OLD_FILES_HOURS)

    def append(self, rows: pl.DataFrame) -> None:
        """Add rows whose keys are known to be new."""
        if not rows.is_empty():
            self._open_for_writing()
            self._append(self.path, rows)
            self.accept()

    def upsert(self, rows: pl.DataFrame) -> None:
        """Add rows, replacing those with the same key. Of rows that share a key, the last wins."""
        rows = rows.unique(self.key, keep="last", maintain_order=True)
        if rows.is_empty() or not (table := self._open_for_writing()):
            self.append(rows)
            return
        merge = table.merge(self.conform(rows), f"new.{self.key} = old.{self.key}", "new", "old")
        merge.when_matched_update_all().when_not_matched_insert_all().execute()
        self._write_receipt(table)

    def update(self, rows: pl.DataFrame) -> None:
        """Set the columns that `rows` has, in the stored rows with the same keys."""
        if not rows.is_empty() and (table := self._open_for_writing()):
            merge = table.merge(rows, f"new.{self.key} = old.{self.key}", "new", "old")
            merge.when_matched_update({name: f"new.{name}" for name in rows.columns}).execute()
            self._write_receipt(table)

    def delete(self, keys: Sequence[str]) -> None:
        if keys and (table := self._open_for_writing()):
            doomed = pl.DataFrame({self.key: list(set(keys))})
            merge = table.merge(doomed, f"new.{self.key} = old.{self.key}", "new", "old")
            merge.when_matched_delete().execute()
            self._write_receipt(table)

    def vacuum(self, keep_hours: int = 0) -> None:
        """Delete the files of earlier commits, and those that a killed writer left."""
        if table := self._open():
            table.vacuum(keep_hours, dry_run=False, enforce_retention_duration=False, full=True)

    def drop_history(self) -> None:
        """Delete earlier commits' files, and their entries in the log, which repeat some keys."""
        if table := self._open():
            self.vacuum()
            table.update_incremental()
            table.alter.set_table_properties({"delta.logRetentionDuration": "interval 0 seconds"})
            table.create_checkpoint()
            table.cleanup_metadata()
            table.alter.set_table_properties({"delta.logRetentionDuration": "interval 30 days"})
            self.accept()

    def accept(self) -> None:
        """Take the table as it now stands for the latest one."""
        self._write_receipt(self._open())

    def salvage(self) -> None:
        """Replace a damaged table with one of each key's latest row that can still be read."""
        draft = self.path.with_name(f".draft-{self.path.name}")
        shutil.rmtree(draft, ignore_errors=True)
        files = sorted(self.path.glob("*.parquet"), key=lambda file: -file.stat().st_mtime)
        found = [
            rows.select(self.key, "changed_at", file=pl.lit(str(file)))
            for file in files
            if (rows := _read_if_whole(file, self.schema)) is not None
        ]
        if found:
            newest = pl.concat(found).sort("changed_at", descending=True, maintain_order=True)
            for (file,), kept in newest.unique(self.key, keep="first").group_by("file"):
                rows = scan_files([str(file)], self.schema).collect()
                self._append(draft, rows.join(kept, on=self.key, how="semi"))
        shutil.rmtree(self.path, ignore_errors=True)
        if draft.exists():
            draft.rename(self.path)

    def conform(self, rows: pl.DataFrame) -> pl.DataFrame:
        return conform(rows, self.schema)

    @property
    def _format_file(self) -> Path:
        return self.path.parent / "format.json"

    def _open(self) -> DeltaTable | None:
        uri = _uri(self.path)
        stored = read_json(self._format_file, {"format_version": FORMAT_VERSION})
        require_known_format(stored["format_version"], FORMAT_VERSION, self.path)
        try:
            if self.path.exists() and DeltaTable.is_deltatable(uri):
                return DeltaTable(uri)
        except DeltaError:
            raise self._damaged("has a log that cannot be read") from None
        # Without a receipt, such files are those of a first write that was killed.
        log = self.path / "_delta_log"
        had_commit = self.receipt.exists() or (log.is_dir() and not any(log.iterdir()))
        if had_commit and any(self.path.glob("*.parquet")):
            raise self._damaged("has lost its log")
        return None

    def _open_for_writing(self) -> DeltaTable | None:
        """A table of an earlier format gains the columns that it lacks."""
        table = self._open()
        self._whole_files(table)
        make_private_folder(self.path.parent.parent)
        if read_json(self._format_file) != {"format_version": FORMAT_VERSION}:
            write_json(self._format_file, {"format_version": FORMAT_VERSION})
        if table is None:
            self.receipt.unlink(missing_ok=True)
            return None
        present = {field.name for field in table.schema().fields}
        if lacking := {name: dtype for name, dtype in self.schema.items() if name not in present}:
            added = pl.DataFrame(schema=lacking).to_arrow().schema
            table.alter.add_columns(Schema.from_arrow(added).fields)
        return table

    @property
    def _configuration(self) -> dict[str, str]:
        # The log keeps each file's least and greatest values for good, so none may be a text.
        return {"delta.dataSkippingStatsColumns": self.key}

    def _append(self, path: Path, rows: pl.DataFrame) -> None:
        rows = self.conform(rows)
        write_deltalake(_uri(path), rows, mode="append", configuration=self._configuration)

    def _whole_files(self, table: DeltaTable | None) -> list[str]:
        sizes = {self.path / name: size for name, size in _file_sizes(table).items()}
        for file, size in sizes.items():
            if not file.exists() or file.stat().st_size != size:
                raise self._damaged(f"has a file that is missing or cut ({file.name})")
        return sorted(map(str, sizes))

    def _write_receipt(self, table: DeltaTable | None) -> None:
        if commit := _commit_of(table):
            write_json(self.receipt, commit._asdict())
        else:
            self.receipt.unlink(missing_ok=True)

    def _damaged(self, what: str) -> DamagedTableError:
        return DamagedTableError(f"The table {self.path} {what}. {self.cure}")


def conform(rows: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """`rows` with exactly these columns; those it lacks are null."""
    present = set(rows.columns)
    return rows.with_columns(
        (pl.col(name) if name in present else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in schema.items()
    ).select(schema.names())


def scan_files(files: Sequence[str], schema: pl.Schema) -> pl.LazyFrame:
    if not files:
        return pl.LazyFrame(schema=schema)
    # Files of an earlier format lack the newer columns.
    return pl.scan_parquet(
        list(files), glob=False, hive_partitioning=False, schema=schema, missing_columns="insert"
    )


def _read_if_whole(file: Path, schema: pl.Schema) -> pl.DataFrame | None:
    with suppress(pl.exceptions.PolarsError, OSError):
        return scan_files([str(file)], schema).collect()
    return None


def _file_sizes(table: DeltaTable | None) -> dict[str, int]:
    if table is None:
        return {}
    added = table.get_add_actions(flatten=True)
    names, sizes = (added.column(name).to_pylist() for name in ("path", "size_bytes"))
    return dict(zip(map(unquote, names), sizes, strict=True))


def _commit_of(table: DeltaTable | None) -> Commit | None:
    if table is None:
        return None
    return Commit(
        table.metadata().created_time, table.version(), digest(sorted(_file_sizes(table)))
    )


def _uri(path: Path) -> str:
    if set("[]|") & set(str(path.resolve())):
        raise InputError(
            f"Delta Lake cannot store {path}, whose path has a [, ] or |. "
            "Use a --home without these characters."
        )
    return path.resolve().as_uri()
