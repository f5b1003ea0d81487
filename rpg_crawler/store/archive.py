"""Pages as WARC files. The state records how far it knows each, and no whole page is ever cut."""

import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from isal import igzip, isal_zlib
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from rpg_crawler.faults import BadPage
from rpg_crawler.store.state import State
from warehouse.files import make_private_folder

_FILE_BYTES = 256 * 2**20
_READ_BYTES = 2**15
_GZIP_START = b"\x1f\x8b\x08"
# Each record ends with its checksum and length, which tell a file from another of its name.
_TRAILER_BYTES = 8
# The size of a file that is to be deleted, because another holds its pages.
_REPLACED = -1


class Capture(NamedTuple):
    url: str
    html: str
    at: float


class Place(NamedTuple):
    file: int
    offset: int


class Archive:
    def __init__(self, folder: Path, state: State) -> None:
        self._folder, self._state = folder, state
        self._file: BinaryIO | None = None
        self._delete_replaced()
        self._number, self._size = 1, 0

    def take_stock(self) -> list[tuple[Place, str, float]]:
        """Make the state's record of the files true. Call it before any page is added.

        Returns the place, URL and time of each page that the state did not know, oldest first.
        """
        known = dict.fromkeys(self._numbers_on_disk(), 0)
        for number, size, trailer in self._state.run("SELECT * FROM warc_files").fetchall():
            if (found := self._trailer(number, size)) and trailer in (None, found):
                known[number] = size
            else:
                self._disown(number)
        unknown = []
        for number, start in known.items():
            end = start
            for offset, record_end, capture in self._records(number, start):
                unknown.append((Place(number, offset), capture.url, capture.at))
                end = record_end
            if not end:
                self._path(number).unlink()
                continue
            if self._path(number).stat().st_size > end:
                # All that follows is what a kill or a full disk left of one record.
                os.truncate(self._path(number), end)
            self._number, self._size = number, end
            self._record_size()
        return sorted(unknown, key=lambda page: page[2])

    def add(self, capture: Capture) -> Place:
        if self._size >= _FILE_BYTES:
            self._start_file()
        if self._file is None:
            make_private_folder(self._folder)
            self._file = self._path(self._number).open("ab")
        offset = self._size
        # warcio's own compression, zlib's level 9, would take longer than all the parsing.
        self._size += self._file.write(igzip.compress(_record(capture), compresslevel=1, mtime=0))
        return Place(self._number, offset)

    def read(self, number: int, offset: int) -> Capture:
        for found_at, _, capture in self._records(number, offset):
            if found_at == offset:
                return capture
            break
        raise BadPage(f"its copy in {self._path(number).name} cannot be read")

    def numbers(self) -> list[int]:
        return self._state.column("SELECT number FROM warc_files ORDER BY number")

    def captures(self, number: int) -> Iterator[tuple[int, Capture]]:
        """Every page in a file, with its offset."""
        return ((offset, capture) for offset, _, capture in self._records(number, 0))

    @contextmanager
    def replacing(self, number: int) -> Iterator[None]:
        """The pages added in the block take the place of a file, in one commit."""
        self._start_file()
        self._mark_replaced(self._number)
        self._state.commit()
        yield
        self.sync()
        self._mark_replaced(number)
        self._state.commit()
        self._delete_replaced()

    def sync(self) -> None:
        """Put the pages on disk. Call it before the state commits pointers to them."""
        if self._file:
            self._file.flush()
            os.fsync(self._file.fileno())
            self._record_size()

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def _start_file(self) -> None:
        self.sync()
        self.close()
        self._number, self._size = self._number + 1, 0

    def _record_size(self) -> None:
        row = self._number, self._size, self._trailer(self._number, self._size)
        self._state.run("REPLACE INTO warc_files VALUES (?, ?, ?)", row)

    def _mark_replaced(self, number: int) -> None:
        self._state.run("REPLACE INTO warc_files VALUES (?, ?, NULL)", (number, _REPLACED))

    def _delete_replaced(self) -> None:
        for number in self._state.column("SELECT number FROM warc_files WHERE size = ?", _REPLACED):
            self._path(number).unlink(missing_ok=True)
            self._disown(number)

    def _disown(self, number: int) -> None:
        for query in (
            "DELETE FROM warc_files WHERE number = ?",
            "UPDATE pages SET file = NULL, offset = NULL WHERE file = ?",
            "UPDATE pages SET bad_file = NULL, bad_offset = NULL WHERE bad_file = ?",
        ):
            self._state.run(query, (number,))

    def _trailer(self, number: int, size: int) -> bytes | None:
        with suppress(FileNotFoundError), self._path(number).open("rb") as file:
            file.seek(max(0, size - _TRAILER_BYTES))
            if len(trailer := file.read(_TRAILER_BYTES)) == _TRAILER_BYTES:
                return trailer
        return None

    def _records(self, number: int, offset: int) -> Iterator[tuple[int, int, Capture]]:
        """Each whole record from `offset` on, with its start and end. Damage is skipped."""
        path = self._path(number)
        if not path.exists() or path.stat().st_size <= offset:
            return
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            while (offset := data.find(_GZIP_START, offset)) >= 0:
                if whole := _gzip_member(data, offset):
                    record, end = whole
                    yield offset, end, _capture(record)
                offset = end if whole else offset + 1

    def _numbers_on_disk(self) -> list[int]:
        files = self._folder.glob(f"pages-{'[0-9]' * 5}.warc.gz")
        return sorted(int(path.name[6:11]) for path in files)

    def _path(self, number: int) -> Path:
        return self._folder / f"pages-{number:05}.warc.gz"


def _gzip_member(data: mmap.mmap, offset: int) -> tuple[bytes, int] | None:
    """Its content and its end. warcio would not say whether a record is whole."""
    inflater, pieces = isal_zlib.decompressobj(wbits=31), []
    with suppress(isal_zlib.error):  # type: ignore[arg-type]
        while chunk := data[offset : offset + _READ_BYTES]:
            pieces.append(inflater.decompress(chunk))
            offset += len(chunk)
            if inflater.eof:
                return b"".join(pieces), offset - len(inflater.unused_data)
    return None


def _record(capture: Capture) -> bytes:
    body, buffer = capture.html.encode(), BytesIO()
    headers = [("Content-Type", "text/html; charset=utf-8"), ("Content-Length", str(len(body)))]
    # This version's dates have fractions of a second, so that pages keep their order.
    writer = WARCWriter(buffer, gzip=False, warc_version="1.1")
    date = datetime.fromtimestamp(capture.at, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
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


def _capture(content: bytes) -> Capture:
    record = next(ArchiveIterator(BytesIO(content)))
    header = record.rec_headers.get_header
    at = datetime.fromisoformat(header("WARC-Date")).timestamp()
    return Capture(header("WARC-Target-URI"), record.content_stream().read().decode(), at)
