"""Run as a program: writes the threads on standard input to a file, with forum-dl's own writer."""

import json
import sys
from uuid import uuid4

import pydantic.v1

# forum-dl was written for Pydantic 1, which Pydantic 2 carries under this name.
sys.modules["pydantic"] = pydantic.v1

from forum_dl.extractors.common import Board, File, Post, Thread  # noqa: E402
from forum_dl.writers.common import WriterOptions  # noqa: E402
from forum_dl.writers.jsonl import JsonlWriter  # noqa: E402

SITE = "https://www.forum.example/"


class Forum:
    """Stands where an extractor would fetch a site's pages."""

    def __init__(self, threads):
        self.threads = threads

    def subboards(self, board):
        return {}

    def threads_with_files(self, board, state):
        for number, thread in self.threads.items():
            yield item(Thread, "viewtopic.php?t=" + number, ("3", number), title=thread["title"])

    def posts_with_files(self, thread, state):
        for post in self.threads[thread.path[-1]]["posts"]:
            subpath = (str(post.pop("id")),)
            yield item(
                Post,
                f"viewtopic.php?p={subpath[0]}&sid={uuid4().hex}",
                thread.path,
                subpath=subpath,
                **post,
            )
            yield item(File, "a.png", thread.path, subpath=(*subpath, "a.png"), content=b"PNG")


def item(kind, page, path, **fields):
    return kind(**{"path": path, "url": SITE + page, "origin": SITE, "data": {}} | fields)


options = WriterOptions(
    output_path=sys.argv[1],
    files_output_path="",
    **{
        f"write_{kind}_objects": True
        for kind in ("board", "thread", "post", "file", "outside_file")
    },
    **dict.fromkeys(("textify", "content_as_title", "author_as_addr_spec"), False),
)
JsonlWriter(Forum(json.load(sys.stdin)), options).write_board(
    item(Board, "viewforum.php?f=3", ("3",), title="Games")
)
