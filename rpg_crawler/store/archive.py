"""Pages as WARC files. The state records each file's length, and what lies past it is discarded."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from isal import igzip
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from rpg_crawler.faults import BadPage
from rpg_crawler.store.state import State

_FILE_BYTES = 256 * 2**20


class Capture(NamedTuple):
    url: str
    html: str
    at: float


class Archive:
    def __init__(self, folder: Path, state: State) -> None:
        self._folder, self._state = folder, state
        self._file: BinaryIO | None = None
        self.discard_uncommitted()

    def discard_uncommitted(self) -> None:
        rows = self._state.run("SELECT number, size FROM warc_files").fetchall()
        sizes = {self._path(number): size for number, size in rows}
        for path in self._folder.glob("pages-*.warc.gz"):
            if path not in sizes:
                path.unlink()
            elif path.stat().st_size > sizes[path]:
                os.truncate(path, sizes[path])
        # A file that someone has removed or cut gets no more pages, and counts as holding none.
        self._damaged = {
            number
            for number, size in rows
            if not self._path(number).exists() or self._path(number).stat().st_size < size
        }
        self._number, self._size = max(map(tuple, rows), default=(1, 0))
        if self._number in self._damaged:
            self.start_file()

    def holds(self, number: int | None) -> bool:
        return number is not None and number not in self._damaged

    def add(self, capture: Capture) -> tuple[int, int]:
        """Store a page, and return its file's number and its offset."""
        if self._size >= _FILE_BYTES:
            self.start_file()
        if self._file is None:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file = self._path(self._number).open("ab")
        offset = self._size
        # warcio's own compression, zlib's level 9, would take longer than all the parsing.
        self._size += self._file.write(igzip.compress(_record(capture), compresslevel=1, mtime=0))
        return self._number, offset

    def read(self, number: int, offset: int) -> Capture:
        try:
            with self._path(number).open("rb") as file:
                file.seek(offset)
                return _capture(next(ArchiveIterator(file)))
        except Exception as error:
            raise BadPage(f"its copy in {self._path(number).name} cannot be read") from error

    def numbers(self) -> list[int]:
        return self._state.column("SELECT number FROM warc_files ORDER BY number")

    def captures(self, number: int) -> Iterator[tuple[int, Capture]]:
        """Every page in a file, with its offset."""
        if not self._path(number).exists():
            return
        with self._path(number).open("rb") as file:
            records = ArchiveIterator(file)
            for record in records:
                capture = _capture(record)
                yield records.get_record_offset(), capture

    def start_file(self) -> None:
        self.sync()
        self.close()
        self._number, self._size = self._number + 1, 0

    def sync(self) -> None:
        """Put the pages on disk. Call it before the state commits pointers to them."""
        if self._file:
            self._file.flush()
            os.fsync(self._file.fileno())
            self._state.run("REPLACE INTO warc_files VALUES (?, ?)", (self._number, self._size))

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def _path(self, number: int) -> Path:
        return self._folder / f"pages-{number:05}.warc.gz"


def _record(capture: Capture) -> bytes:
    body, buffer = capture.html.encode(), BytesIO()
    headers = [("Content-Type", "text/html; charset=utf-8"), ("Content-Length", str(len(body)))]
    writer = WARCWriter(buffer, gzip=False)
    date = datetime.fromtimestamp(capture.at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    writer.write_record(
        writer.create_warc_record(
            capture.url,
            "response",
            payload=BytesIO(body),
            length=len(body),
            warc_headers_dict={"WARC-Date": date},
            http_headers=StatusAndHeaders("200 OK", headers, protocol="HTTP/1.1"),
        )
    )
    return buffer.getvalue()


def _capture(record: Any) -> Capture:
    header = record.rec_headers.get_header
    at = datetime.fromisoformat(header("WARC-Date")).timestamp()
    return Capture(header("WARC-Target-URI"), record.content_stream().read().decode(), at)
