"""A file's bytes and text, unpacked as they are read."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TextIO

from warehouse.errors import InputError

BLOCK = 1 << 20
MAX_TEXT_BYTES = 256 << 20
# Workbooks and Word files, old and new, PDF and Parquet.
_BINARY_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-", b"PAR1\x15")


def _open_zstd(path: Path) -> Any:
    import pyarrow as pa

    return pa.input_stream(path, compression="zstd", buffer_size=BLOCK)


def _open_zip(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX/" not in n]
        if len(names) != 1:
            raise InputError(f"{path} holds {len(names)} files. Unpack it and name them.")
        return archive.open(names[0])


OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
    ".zip": _open_zip,
}


def inner_name(path: Path) -> str:
    """The file's name without its compression suffix."""
    return path.stem if path.suffix.lower() in OPENERS else path.name


def inner_suffix(path: Path) -> str:
    return Path(inner_name(path)).suffix.lower()


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with OPENERS.get(path.suffix.lower(), lambda plain: plain.open("rb"))(path) as stream:
            yield stream
    except FileNotFoundError:
        raise InputError(f"{path} does not exist.") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def byte_blocks(path: Path, limit: int | None = None) -> Iterator[bytes]:
    size = 0
    with open_bytes(path) as stream:
        while block := stream.read(BLOCK):
            size += len(block)
            if limit and size > limit:
                raise InputError(f"{path} holds more than {limit >> 20:,} MiB. Split it.")
            yield block


def require_size(path: Path, limit: int) -> None:
    """Refuse a file that unpacks to more than `limit`, while none of it is in memory."""
    if path.is_file():
        for _ in byte_blocks(path, limit):
            pass


@contextmanager
def open_text(path: Path, encoding: str | None, newline: str = "") -> Iterator[TextIO]:
    """The text with its line ends as they are, and without a byte-order mark."""
    with open_bytes(path) as stream:
        encoding = _encoding(path, stream.read(8), encoding)
    try:
        with open_bytes(path) as stream, io.TextIOWrapper(stream, encoding, None, newline) as text:
            yield text
    except UnicodeError:
        for _ in _decoded(path, byte_blocks(path), encoding):
            pass  # A wrapper decodes ahead of its reader, so only this finds the line.
        raise


def read_text(path: Path, encoding: str | None = None) -> str:
    """A whole file as one text. It may be a pipe."""
    blocks = list(byte_blocks(path, MAX_TEXT_BYTES))
    return "".join(_decoded(path, iter(blocks), _encoding(path, b"".join(blocks[:1]), encoding)))


def _encoding(path: Path, start: bytes, named: str | None) -> str:
    if start.startswith(_BINARY_STARTS):
        raise InputError(
            f"{path} is not plain text, but a workbook, document or Parquet file. Give it its own "
            "ending, such as .xlsx or .parquet, where a table is wanted, or save it as text."
        )
    encoding = named or json.detect_encoding(start)
    try:
        b"".decode(encoding), "".encode(encoding)
        return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    except LookupError:
        raise InputError(f"There is no text encoding called {named!r}.") from None


def _decoded(path: Path, blocks: Iterator[bytes], encoding: str) -> Iterator[str]:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for block in blocks:
            text = decoder.decode(block)
            line += text.count("\n")
            yield text
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise InputError(
            f"{path}, line {line}: this is not {encoding.removesuffix('-sig')} text. Save the file "
            "as UTF-8, or name its encoding (Excel on Windows writes cp1252)."
        ) from None
