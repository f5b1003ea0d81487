"""Keep forgotten members out of an import, batch by batch."""

import polars as pl

from pipeline.importers.cells import refuse
from pipeline.importers.identity import APART
from warehouse import raw
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList
from warehouse.members.redact import is_theirs, redact, redact_posts, redact_stories


class Screen:
    """`learn` sees every batch before `apply` sees any."""

    def __init__(self, home: Home) -> None:
        self._gone = ForgetList.load(home)

    def __bool__(self) -> bool:
        return bool(self._gone)

    def learn(self, rows: pl.DataFrame) -> None:
        """From forgotten members' posts, any name that they have taken since."""
        theirs = self._listed(rows).filter("is_proven")
        self._gone.add(names=theirs["author"].drop_nulls(), posts=theirs["post_id"])
        running = is_theirs(rows, self._gone) & (rows["position"] == -1).fill_null(False)
        self._gone.add(stories=rows.filter(running)["story_id"])

    def apply(self, rows: pl.DataFrame) -> pl.DataFrame:
        gone = self._gone
        if (
            doubtful := self._listed(rows).filter(~pl.col("is_proven")).drop_nulls("author")
        ).height:
            refuse(
                doubtful,
                f"this post has the id of a post that was forgotten, but another author and "
                f"text. {APART}",
            )
        titles = {
            title: redact(title, [], gone)[0] for title in rows["title"].unique().drop_nulls()
        }
        return redact_posts(rows.with_columns(pl.col("title").replace(titles)), gone)

    def stories(self, stories: pl.DataFrame) -> pl.DataFrame:
        return redact_stories(stories, self._gone)

    def _listed(self, rows: pl.DataFrame) -> pl.DataFrame:
        gone = self._gone
        on_site = (f"{raw.CRAWL_SOURCE}:" + pl.col("web_id")).is_in(gone.posts).fill_null(False)
        listed = rows.with_columns(on_site=on_site).filter(
            pl.col("on_site") | pl.col("post_id").is_in(gone.posts)
        )
        # Another file may use the same ids for other people, so an id alone proves nothing.
        proven = [
            same_on_site
            or gone.has_name(author)
            or gone.has_author(key)
            or gone.has_quote(f"{post_id} {text}")
            for same_on_site, post_id, author, key, text in listed.select(
                "on_site", "post_id", "author", "author_key", "text"
            ).iter_rows()
        ]
        return listed.with_columns(is_proven=pl.Series(proven, dtype=pl.Boolean))
