"""Keep forgotten members out of an import, batch by batch."""

import polars as pl

from pipeline.importers.cells import refuse
from pipeline.importers.identity import APART
from warehouse import raw
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList, source_of
from warehouse.members.names import letters_of, stands_for_many
from warehouse.members.namesakes import spare_characters
from warehouse.members.people import BY_PROXY
from warehouse.members.proxies import include_player
from warehouse.members.redact import is_theirs, redact_posts, redact_stories, with_clean_ids
from warehouse.text.english import is_ordinary

_TAG = "imported"


class Screen:
    """`learn` sees every batch before `apply` sees any."""

    def __init__(self, home: Home) -> None:
        self._gone = ForgetList.load(home)
        self._others: set[tuple[str, str]] = set()

    def __bool__(self) -> bool:
        return bool(self._gone)

    def learn(self, rows: pl.DataFrame) -> None:
        """The names that forgotten members have taken since, their games, and their namesakes."""
        gone, rows = self._gone, with_clean_ids(rows, self._gone)
        for post_id, key, name, text in self._copies(rows.filter(~BY_PROXY)):
            gone.posts.setdefault(post_id, _TAG)
            gone.include_quote(f"{post_id} {text}")
            if key and not (stands_for_many(name) or self._is_anothers(key, name)):
                gone.include_author(key)
                gone.include_names([name], present=True)
        theirs, others = (rows.filter(is_theirs(rows, gone) == wrote) for wrote in (True, False))
        gone.stories = dict.fromkeys(theirs.filter(position=-1)["story_id"], _TAG) | gone.stories
        spare_characters(others, gone, set(theirs["story_id"]))
        for key, name in _members(theirs):
            if gone.has_author(key):
                include_player(gone, source_of(key), name, is_word=is_ordinary(name))
        self._others.update(_members(others))

    def apply(self, rows: pl.DataFrame) -> pl.DataFrame:
        gone = self._gone
        while self._others:
            key, name = self._others.pop()
            if not gone.wrote_as(key, name):
                gone.note_stranger(source_of(key), name)
        gone.save()
        rows = with_clean_ids(rows, gone)
        # A proxy's post has its message's id, which no other collection uses.
        is_listed = pl.col("post_id").is_in(list(gone.posts)) & ~BY_PROXY
        listed = rows.filter(is_listed).drop_nulls("author")
        unproven = [
            not (gone.wrote_as(key, name) or gone.has_quote(f"{post_id} {text}"))
            for post_id, key, name, text in listed["post_id", "author_key", "author", "text"].rows()
        ]
        if any(unproven):
            refuse(
                listed.filter(unproven),
                f"this post has the id of a post that was forgotten, but another author and "
                f"text. {APART}",
            )
        return redact_posts(rows, gone)

    def stories(self, stories: pl.DataFrame) -> pl.DataFrame:
        return redact_stories(stories, self._gone)

    def _copies(self, rows: pl.DataFrame) -> list[tuple[str, str, str, str]]:
        """Another file may use the same ids for other people, so an id alone proves nothing."""
        gone, web_ids = self._gone, rows["web_id"].cast(pl.String)
        rows = rows.with_columns(on_site=f"{raw.CRAWL_SOURCE}:" + web_ids)
        is_listed = pl.any_horizontal(pl.col("post_id", "on_site").is_in(list(gone.posts)))
        known = [each for each in web_ids.drop_nulls() if gone.holds("web id", each)]
        listed = rows.filter(is_listed | web_ids.is_in(known))
        return [
            (post_id, key, name, text)
            for post_id, on_site, key, name, text in listed[
                "post_id", "on_site", "author_key", "author", "text"
            ].rows()
            if any(gone.has_quote(f"{each} {text}") for each in (post_id, on_site))
            or (on_site in gone.posts and gone.has_name(name, on_site))
        ]

    def _is_anothers(self, key: str, name: str) -> bool:
        return self._gone.holds("another's", source_of(key), letters_of(name))


def _members(rows: pl.DataFrame) -> list[tuple[str, str]]:
    return rows.filter(~BY_PROXY)["author_key", "author"].drop_nulls().unique().rows()
