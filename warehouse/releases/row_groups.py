"""Read a release's table a row group at a time, so that one story never loads the rest."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache, partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.errors import RpgError
from warehouse.urls import is_url

Row = tuple[Any, ...]
Result = TypeVar("Result")
_READ_AHEAD = 3
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class _Group(NamedTuple):
    path: Path
    number: int
    first_story: str
    last_story: str


class RowGroups:
    """Some columns of one table, as tuples. Rows of one story lie together in the files."""

    def __init__(
        self,
        files: Sequence[Path],
        columns: Sequence[str],
        absent: Mapping[str, Any] | None = None,
        stories: "RowGroups | None" = None,
    ) -> None:
        """`absent` gives the value of each column that a file may lack.

        With the table of `stories`, only the file that is named like a story's own is opened.
        """
        self._columns, self._absent, self._stories = list(columns), absent or {}, stories
        self._files = {path.name: path for path in files}
        self._metadata = cache(partial(_reading, read=pq.read_metadata))
        self._groups_in = cache(self._read_groups)
        self._file_of = cache(self._find_file)
        # A walk through the stories asks for the same few groups again and again.
        self._by_story = lru_cache(maxsize=4)(self._read_by_story)

    def __iter__(self) -> Iterator[Row]:
        # Decoding releases the GIL, so the next groups are read while the caller works.
        with ThreadPoolExecutor(2) as pool:
            ahead: deque[Future[pa.Table]] = deque()
            for group in chain.from_iterable(map(self._groups_in, self._files.values())):
                ahead.append(pool.submit(self._read, group))
                if len(ahead) > _READ_AHEAD:
                    yield from _tuples(ahead.popleft().result())
            for reading in ahead:
                yield from _tuples(reading.result())

    def of_story(self, story_id: str) -> Iterator[Row]:
        # A table of one file may have any name.
        if len(self._files) == 1:
            name: str | None = next(iter(self._files))
        else:
            name = (self._stories or self)._file_of(story_id)
        for rows in self._slices(self._files[name], story_id) if name in self._files else ():
            yield from _tuples(rows)

    def _find_file(self, story_id: str) -> str | None:
        # The files of one split are in the order of their stories, but for ids that were masked.
        splits = groupby(self._files.values(), key=lambda path: path.name.partition("part-")[0])
        likely = (
            files[bisect_right(files, story_id, lo=1, key=self._first_story) - 1]
            for files in (list(files) for _, files in splits)
        )
        for path in chain(likely, self._files.values()):
            if list(self._slices(path, story_id)):
                return path.name
        return None

    def _first_story(self, path: Path) -> str:
        return min((group.first_story for group in self._groups_in(path)), default="")

    def _read_groups(self, path: Path) -> list[_Group]:
        metadata = self._metadata(path)
        column = [column.path for column in metadata.schema].index("story_id")
        ranges = (
            metadata.row_group(n).column(column).statistics for n in range(metadata.num_row_groups)
        )
        return [_Group(path, number, ids.min, ids.max) for number, ids in enumerate(ranges)]

    def _slices(self, path: Path, story_id: str) -> Iterator[pa.Table]:
        for group in self._groups_in(path):
            if group.first_story <= story_id <= group.last_story:
                table, ranges = self._by_story(group)
                if story_id in ranges:
                    start, end = ranges[story_id]
                    yield table.slice(start, end - start)

    def _read(self, group: _Group) -> pa.Table:
        def read(source: Any) -> pa.Table:
            file = pq.ParquetFile(source, metadata=self._metadata(group.path), pre_buffer=False)
            return file.read_row_group(group.number, self._columns, use_threads=False)

        table = _reading(group.path, read)
        for name in set(self._columns) - set(table.column_names):
            table = table.append_column(name, pa.repeat(self._absent[name], table.num_rows))
        return table.select(self._columns)

    def _read_by_story(self, group: _Group) -> tuple[pa.Table, dict[str, tuple[int, int]]]:
        table = self._read(group)
        ranges: dict[str, tuple[int, int]] = {}
        for row, story_id in enumerate(table["story_id"].to_pylist()):
            ranges[story_id] = ranges.get(story_id, (row,))[0], row + 1
        return table, ranges


def _reading(path: Path, read: Callable[[Any], Result]) -> Result:
    """Call `read` on a file that is on a disk, or at a URL, which is fetched only in part."""
    try:
        if not is_url(path):
            with pa.OSFile(str(path)) as file:
                return read(file)
        try:
            with cast(Any, path).open("rb", cache_type="none") as file:
                return read(file)
        except ValueError:  # from a web server that serves no ranges, such as Python's own
            return read(pa.BufferReader(path.read_bytes()))
    except (pa.ArrowException, OSError) as error:
        raise RpgError(f"{path} cannot be read ({error}). `rpg verify` finds damage.") from error


def _tuples(table: pa.Table) -> Iterator[Row]:
    return zip(*map(_values, table.columns), strict=True)


def _values(column: pa.ChunkedArray) -> list[Any]:
    if not pa.types.is_timestamp(column.type):
        return list(column.to_pylist())
    # PyArrow's own conversion imports pandas, and takes ten times as long.
    ticks = (tick for chunk in column.chunks for tick in chunk.view(pa.int64()).to_pylist())
    return [None if tick is None else _EPOCH + timedelta(0, 0, tick) for tick in ticks]
