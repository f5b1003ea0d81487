"""A command's table as Markdown, CSV or LaTeX. Whatever a cell holds stays text."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from pipeline.cli.base import cell_text, table

Rows = Sequence[Mapping[str, Any]]

# An underscore inside a word is no emphasis, but `@` and `://` would become links.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$@:]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    # At the start of a row, these two would be read as part of the line break before it.
    | {sign: f"{{{sign}}}" for sign in "[*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def _markdown(rows: Rows, decimals: int) -> str:
    header, *body = _cells(rows, decimals, lambda text: _MARKDOWN.sub(r"\\\g<0>", text))
    rule = ["---:" if numeric else "---" for numeric in _numeric(rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *body))


def _latex(rows: Rows, decimals: int) -> str:
    """A `tabular` that needs no package."""
    cells = _cells(rows, decimals, lambda text: text.translate(_LATEX))
    header, *body = (" & ".join(line) + r" \\" for line in cells)
    columns = "".join("r" if numeric else "l" for numeric in _numeric(rows))
    lines = [r"\hline", header, r"\hline", *body, r"\hline"]
    return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *lines, r"\end{tabular}"])


def _csv(rows: Rows, decimals: int) -> str:
    """Numbers keep all their digits."""
    from warehouse.exports.tables import FORMULA

    def guarded(value: Any) -> Any:
        return re.sub(FORMULA, r"'\1", value) if isinstance(value, str) else value

    written = io.StringIO()
    lines = [rows[0], *([row.get(name) for name in rows[0]] for row in rows)]
    csv.writer(written, lineterminator="\n").writerows(map(guarded, line) for line in lines)
    return written.getvalue().removesuffix("\n")


def _cells(rows: Rows, decimals: int, escape: Callable[[str], str]) -> list[list[str]]:
    lines = [rows[0], *([row.get(name) for name in rows[0]] for row in rows)]
    return [[escape(" ".join(cell_text(v, decimals).split())) for v in line] for line in lines]


def _numeric(rows: Rows) -> list[bool]:
    return [any(isinstance(row.get(name), int | float) for row in rows) for name in rows[0]]


_WRITERS = {"markdown": _markdown, "csv": _csv, "latex": _latex}
format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["text", *_WRITERS], case_sensitive=False),
    default="text",
    show_default=True,
    help="With any but text, only the table goes to standard output.",
)


def table_with_notes(rows: Rows, form: str, heading: str, notes: str, decimals: int = 2) -> str:
    """What the command prints. A table for a file stands alone, so the rest goes to stderr."""
    if form == "text":
        return f"{heading}\n{table(rows, decimals)}\n\n{notes}"
    click.echo(f"{heading}\n\n{notes}\n", err=True)
    return _WRITERS[form](rows, decimals) if rows else ""
