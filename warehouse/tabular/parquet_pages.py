"""How large a Parquet column's pages will be when unpacked, which PyArrow does not tell.

Each page starts with a header in Thrift's compact encoding. The format is described at
https://parquet.apache.org/docs/file-format/metadata/.
"""

from collections.abc import Iterator
from typing import IO, Any, NamedTuple

_UNPACKED_SIZE, _PACKED_SIZE, _VALUE_COUNT = 2, 3, 1
# The headers of a data page, a dictionary page and a data page of version 2.
_PAGE_KINDS = (5, 7, 8)
_FLAGS, _INTEGERS, _BYTES, _STRUCT = (1, 2), (4, 5, 6), 8, 12


class PageSize(NamedTuple):
    size: int
    values: int


def page_sizes(file: IO[bytes], chunk: Any) -> Iterator[PageSize]:
    """Of a column chunk, given its PyArrow metadata. Raises ValueError if it is damaged."""
    start = min(chunk.dictionary_page_offset or chunk.data_page_offset, chunk.data_page_offset)
    file.seek(start)
    while file.tell() < start + chunk.total_compressed_size:
        try:
            header = _struct(file)
            values = sum(header[kind][_VALUE_COUNT] for kind in _PAGE_KINDS if kind in header)
            file.seek(abs(header[_PACKED_SIZE]), 1)
            yield PageSize(abs(header[_UNPACKED_SIZE]), max(values, 1))
        except (LookupError, TypeError, RecursionError):
            raise ValueError("a page is damaged") from None


def _struct(file: IO[bytes]) -> dict[int, Any]:
    """The integers and nested structs, by their field numbers."""
    fields: dict[int, Any] = {}
    number = 0
    while byte := file.read(1)[0]:
        step, kind = divmod(byte, 16)
        number = number + step if step else _signed(_varint(file))
        if kind in _INTEGERS:
            fields[number] = _signed(_varint(file))
        elif kind == _STRUCT:
            fields[number] = _struct(file)
        elif kind == _BYTES:
            file.seek(_varint(file), 1)
        elif kind not in _FLAGS:
            raise LookupError(kind)
    return fields


def _varint(file: IO[bytes]) -> int:
    number = 0
    for shift in range(0, 63, 7):
        byte = file.read(1)[0]
        number |= (byte & 127) << shift
        if byte < 128:
            break
    return number


def _signed(zigzag: int) -> int:
    return (zigzag >> 1) ^ -(zigzag & 1)
