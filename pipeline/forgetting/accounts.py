"""The accounts that a home holds, and what proves that two of them are one person."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from pipeline.forgetting.wording import MIN_TRACED_CHARACTERS, are_alike
from rpg_crawler.store.members import names_on_site
from warehouse import raw
from warehouse.home import Home
from warehouse.members import former
from warehouse.members.forgotten import account_id, plain_words, source_of
from warehouse.members.names import Oddness, oddness, plain_name, stands_for_many
from warehouse.members.people import BY_PROXY


@dataclass
class Account:
    """One author of one source: the crawler's member, an account id, or an import's name."""

    key: str
    present: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    posts: int = 0
    first_post: datetime | None = None
    # By plain name, from when it is known to have been theirs.
    since: dict[str, datetime] = field(default_factory=dict)

    @property
    def source(self) -> str:
        return source_of(self.key)

    @property
    def is_shared(self) -> bool:
        return any(map(stands_for_many, self.present))

    @property
    def name(self) -> str:
        return min(self.present or self.names)

    def has(self, name: str) -> bool:
        return plain_name(name) in map(plain_name, self.present)

    def had(self, name: str) -> bool:
        return plain_name(name) in map(plain_name, self.names)


def stored_posts(home: Home) -> pl.LazyFrame:
    """Every post of every source, those that the site has removed included."""
    tables = (raw.posts_table(home, source).scan() for source in raw.sources(home))
    return pl.concat([pl.LazyFrame(schema=raw.POSTS), *tables])


def stored_stories(home: Home) -> pl.DataFrame:
    tables = (raw.stories_table(home, source).scan() for source in raw.sources(home))
    return pl.concat([pl.LazyFrame(schema=raw.STORIES), *tables]).collect()


def read_accounts(home: Home) -> dict[str, Account]:
    """A proxy is no account: its name is a character's, which several members may use."""
    posts = stored_posts(home).drop_nulls(["author_key", "author"]).filter(~BY_PROXY)
    time = pl.col("posted_at")
    bylines = (
        posts.group_by("author_key", "author")
        .agg(posts=pl.len(), first=time.min(), last=time.max(), stored=pl.col("changed_at").max())
        .sort("last", "stored", "author")
    )
    accounts: dict[str, Account] = {}
    for key, name in stored_stories(home).select("author_key", "author").drop_nulls().iter_rows():
        accounts[key] = Account(key, {name}, {name})
    for key, name, count, first, *_ in bylines.collect().iter_rows():
        account = accounts.setdefault(key, Account(key))
        account.present, account.posts = {name}, account.posts + count
        account.names.add(name)
        if first:
            account.first_post = min(first, account.first_post or first)
            account.since.setdefault(plain_name(name), first)
    on_site = names_on_site(home)
    for key, (present, names) in on_site.items():
        account = accounts.setdefault(key, Account(key))
        # The site shows every post under the present name, which says nothing of when it was taken.
        if names != present:
            account.since = {}
        account.present, account.names = present, account.names | names
    others = [pair for source in raw.sources(home) for pair in former.names(home, source)]
    nicknames = posts.select("author_key", "aliases").explode("aliases").drop_nulls().unique()
    # An ordinary nickname is as likely to be a character's.
    others += [pair for pair in nicknames.collect().rows() if oddness(pair[1]) is Oddness.DISTINCT]
    for key, name in others:
        if key in accounts:
            accounts[key].names.add(name)
    return accounts


def copies_of(home: Home, keys: Collection[str]) -> pl.DataFrame:
    """The posts of other sources that are copies of these authors' posts.

    A copy has the same `web_id`, and the same words or byline. An id that its source gives to
    several posts is a placeholder.
    """
    posts = stored_posts(home).with_columns(source=pl.col("post_id").str.split(":").list.first())
    ids = posts.select("post_id", "author_key", "web_id", "source").drop_nulls("web_id")
    numbered = ids.filter(pl.struct("web_id", "source").is_unique()).collect()
    theirs = numbered.filter(pl.col("author_key").is_in(list(keys)))
    pairs = numbered.join(theirs, on="web_id", suffix="_of").filter(
        pl.col("source") != pl.col("source_of")
    )
    wanted = pl.col("post_id").is_in(pl.concat([pairs["post_id"], pairs["post_id_of"]]).implode())
    rows = posts.filter(wanted).select("post_id", "author", "text").collect()
    post = {
        post_id: (plain_name(name or ""), text or "") for post_id, name, text in rows.iter_rows()
    }
    proven = [
        post[one][0] == post[other][0] or are_alike(post[one][1], post[other][1])
        for one, other in pairs["post_id", "post_id_of"].iter_rows()
    ]
    return pairs.filter(pl.Series(proven, dtype=pl.Boolean))


def same_person(home: Home, accounts: dict[str, Account], keys: Collection[str]) -> set[str]:
    """These accounts, and all that are proved to be the same person's."""
    found, new = set(keys), set(keys)
    while new:
        linked = _linked(home, accounts, new) - found
        # One name in an old dump may cover two members of the site, and then it joins nobody.
        new = {key for key in linked if not _covers_two_members(home, accounts, key)}
        if any(_covers_two_members(home, accounts, key) for key in keys):
            new = {key for key in new if source_of(key) != raw.CRAWL_SOURCE}
        found |= new
    return found


def _covers_two_members(home: Home, accounts: dict[str, Account], key: str) -> bool:
    if source_of(key) == raw.CRAWL_SOURCE:
        return False
    return sum(source_of(each) == raw.CRAWL_SOURCE for each in _linked(home, accounts, [key])) > 1


def _linked(home: Home, accounts: dict[str, Account], keys: Collection[str]) -> set[str]:
    linked = set(copies_of(home, keys)["author_key"].drop_nulls())
    names = {plain_name(name) for key in keys for name in accounts[key].names}
    sources, ids = set(map(source_of, keys)), set(map(account_id, keys)) - {None}
    namesakes = [
        key
        for key, account in accounts.items()
        if account.source not in sources and not names.isdisjoint(map(plain_name, account.names))
    ]
    linked.update(key for key in accounts if ids and account_id(key) in ids)
    if namesakes:
        linked |= _with_the_same_post(home, keys, namesakes)
    return {key for key in linked if key in accounts and not accounts[key].is_shared}


def _with_the_same_post(home: Home, keys: Collection[str], namesakes: list[str]) -> set[str]:
    rows = stored_posts(home).filter(pl.col("author_key").is_in([*keys, *namesakes]))
    writers = defaultdict(set)
    for key, text in rows.select("author_key", "text").drop_nulls().collect().iter_rows():
        if len(words := plain_words(text)) >= MIN_TRACED_CHARACTERS:
            writers[words].add(key)
    return {key for both in writers.values() if not both.isdisjoint(keys) for key in both}
