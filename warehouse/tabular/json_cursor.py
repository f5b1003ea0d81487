"""Walk through JSON of any size, decoding one small value at a time."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, TextIO

from warehouse.errors import InputError
from warehouse.tabular.rows import MAX_ROW_CHARACTERS
from warehouse.tabular.streams import BLOCK, open_text

_GAP = re.compile(r"[\s,\x1a\ufeff]*")
# A value that fails this near the end of what has been read may only need more of it.
_LONGEST_LITERAL = 12


@contextmanager
def open_json(path: Path, encoding: str | None) -> Iterator["JsonCursor"]:
    with open_text(path, encoding) as text:
        yield JsonCursor(path, text)


class JsonCursor:
    """After each step of `values`, `items` or `keys`, the caller must take the value there."""

    def __init__(self, path: Path, source: TextIO) -> None:
        self._path, self._source = path, source
        self._decode = json.JSONDecoder().raw_decode
        self._text, self._offset = "", 0
        self._line, self._counted = 1, 0
        self.last_size = 0

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._offset)
        self._counted = self._offset
        return self._line

    def peek(self) -> str:
        """The first character of what comes next, or nothing at the end of the file."""
        while True:
            self._offset = _GAP.match(self._text, self._offset).end()  # type: ignore[union-attr]
            if self._offset < len(self._text) or not self._read_more():
                return self._text[self._offset : self._offset + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decode(self._text, self._offset)
            except json.JSONDecodeError as error:
                near_end = error.pos + _LONGEST_LITERAL > len(self._text)
                problem = f"not valid JSON ({error.msg.removesuffix(' starting at')})"
                if not (near_end or error.msg.startswith("Unterminated")):
                    self.refuse(problem)
                if not self._read_more():
                    self.refuse(f"{problem} at the end of the file, which may be cut off")
            except (ValueError, RecursionError):
                self.refuse("not valid JSON (nested too deeply, or a number too long)")
            else:
                # A number may go on in the next block.
                if end + _LONGEST_LITERAL < len(self._text) or not self._read_more():
                    self.last_size, self._offset = end - self._offset, end
                    return value

    def values(self) -> Iterator[int]:
        """The line of each value, where they follow one another or are the items of one array."""
        while start := self.peek():
            yield from self.items() if start == "[" else [self.line]

    def items(self) -> Iterator[int]:
        """The line of each item of the array that comes next."""
        self._enter("[", "a list")
        while not self._leaves("]"):
            yield self.line

    def keys(self) -> Iterator[str]:
        """Each key of the object that comes next."""
        self._enter("{", "a JSON object")
        while not self._leaves("}"):
            if self.peek() != '"':
                self.refuse("not valid JSON (expected a key in double quotes)")
            key = self.value()
            self._enter(":", "a colon")
            yield key

    def skip(self) -> None:
        """Pass a value that may be, or hold, a very long list."""
        for _ in self.keys() if self.peek() == "{" else [None]:
            for _ in self.items() if self.peek() == "[" else [None]:
                self.value()

    def refuse(self, problem: str) -> NoReturn:
        raise InputError(f"{self._path}, line {self.line}: {problem}.") from None

    def _refuse_end(self) -> NoReturn:
        self.refuse("not valid JSON (the file ends too early, so it may be cut off)")

    def _enter(self, opening: str, what: str) -> None:
        if not self.peek():
            self._refuse_end()
        if self.peek() != opening:
            self.refuse(f"expected {what}")
        self._offset += 1

    def _leaves(self, closing: str) -> bool:
        if not (start := self.peek()):
            self._refuse_end()
        self._offset += start == closing
        return start == closing

    def _read_more(self) -> bool:
        waiting = len(self._text) - self._offset
        if waiting > 2 * MAX_ROW_CHARACTERS:
            self.refuse(f"one value has over {2 * MAX_ROW_CHARACTERS:,} characters")
        if more := self._source.read(max(BLOCK, waiting // 2)):
            self._line = self.line
            self._text, self._offset, self._counted = self._text[self._offset :] + more, 0, 0
        return bool(more)
