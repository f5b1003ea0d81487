"""A member's posts through Tupperbox or PluralKit: those that are theirs, and those that may be."""

from collections.abc import Collection
from functools import cached_property

import polars as pl

from pipeline.forgetting.accounts import stored_posts
from pipeline.forgetting.identity import Identity, describe_posts
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList, source_of
from warehouse.members.labels import characters_named
from warehouse.members.names import plain_name, runs_of
from warehouse.members.people import BY_PROXY
from warehouse.members.proxies import BYLINE, is_proxied_by_them, names_in
from warehouse.members.secret import pseudonym
from warehouse.text.english import is_ordinary


class Proxies:
    """A home's proxies, as the removal of one member sees them. A proxy is one name in a source."""

    def __init__(self, home: Home, gone: ForgetList, identity: Identity) -> None:
        self._posts, self._gone, self._identity = stored_posts(home), gone, identity
        self._rows = self._posts.filter(BY_PROXY).select("post_id", *BYLINE).collect()
        self._by_member = pl.col("author_key").is_in([each.key for each in identity.accounts])

    def find(self, given: str) -> str | None:
        """The key of the proxy that has this name or pseudonym."""
        found = [
            (key, name, posts)
            for key, name, posts in _counted(self._rows)
            if plain_name(name) == plain_name(given) or pseudonym(self._gone.key, key) == given
        ]
        if len(found) > 1:
            choices = (
                f"{_describe(*each)} ({pseudonym(self._gone.key, each[0])})" for each in found
            )
            raise InputError(
                f"Several proxies have the name {given!r}. Name one by pseudonym: "
                f"{'; '.join(choices)}."
            )
        return found[0][0] if found else None

    def claim(self, given: str, *, for_anyone: bool = False) -> None:
        """List a proxy as theirs, but for the posts that the export gives to another member."""
        key, is_listed = self.find(given), self._gone.holds("proxy name", plain_name(given))
        if not key and is_listed:
            return
        if not key:
            raise InputError(f"No proxy is called {given!r}. Without --proxy, the plan lists them.")
        self._gone.include("proxy", key)
        self._gone.include("proxy name", plain_name(given))
        players = self._rows.filter(author_key=key)["player"].unique().to_list()
        others = [each for each in players if not for_anyone and self._is_anothers(key, each)]
        if others == players and not is_listed:
            raise InputError(f"The export shows that another member played {given!r}.")
        for player in others:
            self._gone.include("another's proxy", key, player)

    def post_ids(self) -> pl.Series:
        """Of the posts that the forget list now gives to them."""
        return self._theirs()["post_id"]

    def removed(self) -> list[str]:
        """Each proxy with the posts that go, and how many more it has."""
        totals = {key: posts for key, _, posts in _counted(self._rows)}
        return [
            _describe(key, name, posts) + f" of {totals[key]:,}" * (posts < totals[key])
            for key, name, posts in _counted(self._theirs())
        ]

    def in_doubt(self) -> list[str]:
        """The proxies with posts of which nothing shows whose they are, the likely ones first."""
        left = self._rows.filter(~is_proxied_by_them(self._rows, self._gone))
        known = [self._is_anothers(*row) for row in left["author_key", "player"].iter_rows()]
        unclaimed = left.filter(~pl.Series(known, dtype=pl.Boolean))
        players = dict(unclaimed.group_by("author_key").agg(pl.col("player").unique()).iter_rows())
        partly_theirs = set(self._theirs()["author_key"])
        likely, others = [], dict[str, list[str]]()
        for key, name, posts in _counted(unclaimed):
            if sign := self._sign(name, players[key], is_partly_theirs=key in partly_theirs):
                likely.append(f"{_describe(key, name, posts)}: {sign}")
            else:
                others.setdefault(source_of(key), []).append(name)
        return likely + [
            f"With no sign of a player, in {source}: {', '.join(names)}"
            for source, names in others.items()
        ]

    def is_named_in_a_tag(self) -> bool:
        return self._names_them(self._rows["player"].unique().to_list())

    def _theirs(self) -> pl.DataFrame:
        return self._rows.filter(is_proxied_by_them(self._rows, self._gone))

    def _sign(self, name: str, players: list[str | None], *, is_partly_theirs: bool) -> str | None:
        """What makes it likely, and yet does not prove, that a proxy is theirs."""
        words = set(runs_of(name))
        if is_partly_theirs:
            return "other posts under this name are theirs"
        if self._names_them([name, *players]):
            return "its name or tag has their name or nickname"
        if words and any(words <= sheet or sheet <= words for sheet in self._their_sheets):
            return "they posted a sheet with this name"
        return None

    def _names_them(self, labels: Collection[str | None]) -> bool:
        given = {name.removeprefix("@") for label in labels for name in names_in(label)}
        return not given.isdisjoint(self._their_names)

    def _is_anothers(self, key: str, player: str | None) -> bool:
        names = {name.removeprefix("@") for name in names_in(player)} - self._their_names
        was_typed = (player or "").startswith("@")
        return any(was_typed or (source_of(key), name) in self._other_members for name in names)

    @cached_property
    def _their_names(self) -> set[str]:
        aliases = self._posts.filter(self._by_member).select(pl.col("aliases").explode().unique())
        nicknames = aliases.collect().to_series().drop_nulls()
        return set(map(plain_name, [*self._identity.names, *nicknames]))

    @cached_property
    def _their_sheets(self) -> list[set[str]]:
        """The words of each character's name."""
        sheets = self._posts.filter(self._by_member, tab="char").collect()
        return [words for *_, name in characters_named(sheets) if (words := set(runs_of(name)))]

    @cached_property
    def _other_members(self) -> set[tuple[str, str]]:
        """Each as its source and plain name, but for words that a tag may have for any reason."""
        others = self._posts.filter(~BY_PROXY, ~self._by_member).select("author_key", "author")
        return {
            (source_of(key), plain_name(name))
            for key, name in others.drop_nulls().unique().collect().iter_rows()
            if not is_ordinary(name)
        }


def _counted(rows: pl.DataFrame) -> list[tuple[str, str, int]]:
    """Each proxy's key, name and number of posts, the busiest first."""
    counts = rows.group_by("author_key").agg(pl.col("author").min(), pl.len())
    return counts.sort("len", "author_key", descending=[True, False]).rows()


def _describe(key: str, name: str, posts: int) -> str:
    return describe_posts(name, source_of(key), posts)
