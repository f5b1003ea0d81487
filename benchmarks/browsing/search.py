"""CPU seconds for a page of hits, with the search index and without it."""

import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from pipeline.cli.base import table
from pipeline.web.browser.games import HITS_A_PAGE
from warehouse import open_release
from warehouse.files import link_or_copy
from warehouse.releases import search_index
from warehouse.releases.by_story import StoryTables
from warehouse.releases.search import Phrase, SearchScope, find_phrase

PHRASES = ("the door", "zeppelin", "treacherous ground", "the of and", "sword took")
TABLES = ("posts.parquet", "segments.parquet", "stories.parquet")


def costs(release: Path, folders: tuple[str, ...], copies: int) -> list[float]:
    with TemporaryDirectory() as scratch:
        for file in (file for folder in folders for file in (release / folder).iterdir()):
            for copy in range(copies):
                name = file.name.replace("part-", f"part-{copy}")
                link_or_copy(file, Path(scratch, file.parent.name, name))
        tables, seconds = StoryTables(Path(scratch)), []
        _ = tables.file_names  # as the browser does when it starts
        for phrase in PHRASES:
            start = time.process_time()
            list(islice(find_phrase(tables, Phrase(phrase), SearchScope()), HITS_A_PAGE + 1))
            seconds.append(time.process_time() - start)
    return seconds


@click.command(help=__doc__)
@click.argument("home")
def main(home: str) -> None:
    release, indexed = open_release(home).path, (*TABLES, search_index.FOLDER)
    columns = {
        "phrase": PHRASES,
        "no index": costs(release, TABLES, 1),
        "index": costs(release, indexed, 1),
        "index, ten copies": costs(release, indexed, 10),
    }
    rows = zip(*columns.values(), strict=True)
    print(table([dict(zip(columns, row, strict=True)) for row in rows]))


if __name__ == "__main__":
    main()
