"""forum-dl's JSON Lines: the boards, threads and posts of phpBB, XenForo, Discourse and others."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from pipeline.importers.formats.shape import Shape
from pipeline.importers.threads.messages import (
    NOTICES,
    ExportFile,
    Message,
    Parent,
    Thread,
    expecting,
    string,
)
from warehouse.markup.html import parse_html
from warehouse.tabular.json_cursor import open_json

NAME = "forum-dl's JSON Lines"
MARKUP = "html"

_DISCOURSE_NOTICE = 3
_SESSION = re.compile(r"(?<=[?&;])(?:sid|s|PHPSESSID)=[0-9a-z]{16,}[&;]?")


def matches(shape: Shape) -> bool:
    return {"generator", "extractor", "type", "item"} <= shape.keys


def read(file: ExportFile) -> Iterator[Message]:
    # By the forum's host and then the ids that lead to each.
    titles: dict[tuple[str, ...], str] = {}
    threads: dict[tuple[str, ...], Thread] = {}
    with open_json(file.path, file.encoding) as cursor, expecting(cursor, "forum-dl"):
        for line in cursor.values():
            entry = cursor.value()
            if entry["type"] == "file":
                continue
            item = entry["item"]
            path = (
                (urlsplit(item["origin"]).hostname or "forum").removeprefix("www."),
                *map(str, item["path"]),
            )
            if entry["type"] == "board":
                titles[path] = _words(item["title"])
                continue
            if path not in threads:
                threads[path] = Thread(
                    f"{path[0]}:{path[-1]}", post_prefix=f"{path[0]}:", is_chat=False
                )
            if entry["type"] == "thread":
                threads[path].name, threads[path].url = (
                    _words(item["title"]),
                    _without_session(item["url"]),
                )
            elif (item.get("data") or {}).get("post_type") == _DISCOURSE_NOTICE:
                file.left_out[NOTICES] += 1
            else:
                yield _message(item, threads[path], line, entry.get("download_time"))
    for path, thread in threads.items():
        boards = [path[:depth] for depth in range(1, len(path))]
        thread.parents = tuple(Parent("/".join(board), titles.get(board, "")) for board in boards)


def _message(item: dict[str, Any], thread: Thread, line: int, downloaded: str | None) -> Message:
    post_id = str((item["subpath"] or item["path"])[-1])
    # Discourse's own record of the post. The other forums leave it empty.
    data = item.get("data") or {}
    return Message(
        thread,
        line,
        post_id,
        item["creation_time"],
        _words(item["author"]) or "Guest",
        f"{thread.post_prefix[:-1]}/{data['user_id']}" if data.get("user_id") else None,
        string(item["content"]),
        number=data.get("post_number") or (int(post_id) if post_id.isdecimal() else None),
        as_of=downloaded,
        alias=data.get("name") or None,
        url=_without_session(item["url"]),
    )


def _without_session(url: str) -> str:
    """Forums put a visit's id into links, which would make each download look like an edit."""
    return re.sub("[?&;](?=#|$)", "", _SESSION.sub("", url))


def _words(html: str | None) -> str:
    """Names and titles come with the tags and entities of the page."""
    if html and ("&" in html or "</" in html):
        html = parse_html(html).text()
    return " ".join((html or "").split())
