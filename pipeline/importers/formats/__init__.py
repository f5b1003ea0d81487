"""One file for each format that can be imported.

A table has a row for each post. An export is another tool's file of threads and messages, known by
its shape. To add one, write a module with `NAME`, `MARKUP`, `matches` and `read`, as `telegram.py`
has, and list it in `EXPORTS`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from pipeline.importers.formats import ddd, discord_csv, discord_json, forum_dl, telegram
from pipeline.importers.formats.shape import Shape, shape_of
from pipeline.importers.threads.messages import ExportReader
from warehouse.errors import InputError
from warehouse.tabular import is_table
from warehouse.tabular.streams import inner_suffix


class ExportFormat(ExportReader, Protocol):
    def matches(self, shape: Shape) -> bool: ...


EXPORTS: list[ExportFormat] = [discord_json, discord_csv, telegram, forum_dl]


def export_format(path: Path, encoding: str | None) -> ExportFormat | None:
    """Nothing for a table."""
    if inner_suffix(path) in (".html", ".htm"):
        raise InputError(
            f"{path} is a web page. Export a chat from DiscordChatExporter or Telegram Desktop "
            "as JSON instead, and a forum with forum-dl."
        )
    if ddd.is_ddd(path):
        return None
    shape = shape_of(path, encoding)
    return next((export for export in EXPORTS if export.matches(shape)), None)


def files_named(paths: Sequence[Path]) -> list[Path]:
    """Each file once. A folder stands for the tables and exports in it."""
    files = []
    for path in map(Path, paths):
        if path.is_dir() and not is_table(path):
            inside = [file for file in sorted(path.glob("[!.~]*")) if is_table(file)]
            if not inside:
                raise InputError(f"The folder {path} holds no table or export. Name its files.")
            files += inside
        else:
            files += ddd.with_sheets(path)
    if not files:
        raise InputError("Name at least one file to import.")
    return list({file.resolve(): file for file in files}.values())
