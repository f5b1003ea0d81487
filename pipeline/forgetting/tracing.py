"""Put a member on the forget list, and find all that the raw tables hold of those on it."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from pipeline.forgetting.accounts import copies_of, stored_posts, stored_stories
from pipeline.forgetting.identity import Identity
from pipeline.forgetting.proxies import Proxies
from pipeline.forgetting.quotations import trace_quotations
from pipeline.forgetting.wording import Writings, own_words
from pipeline.privacy.masker import as_a_noun, plain_spelling
from warehouse import raw
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList, account_id, source_of
from warehouse.members.names import letters_of, plain_name
from warehouse.members.namesakes import spare_characters
from warehouse.members.proxies import include_player
from warehouse.members.redact import (
    is_run_by_them,
    is_theirs,
    redact_posts,
    redact_stories,
    with_clean_ids,
)
from warehouse.members.secret import keyed_digest
from warehouse.text.english import is_ordinary

_BATCH_ROWS = 20_000


@dataclass
class Traces:
    """What the raw tables still hold of forgotten members, rows that the site removed included."""

    posts: dict[str, int] = field(default_factory=dict)
    games_run: int = 0
    author_keys: set[str] = field(default_factory=set)
    texts: list[str] = field(default_factory=list)
    """Their own words."""
    post_ids: list[str] = field(default_factory=list)
    redacted_ids: list[str] = field(default_factory=list)
    changed_story_ids: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.posts or self.games_run or self.redacted_ids or self.changed_story_ids)


def enlist(home: Home, identity: Identity, proxies: Proxies, gone: ForgetList) -> list[str]:
    """Extend the list, in memory. Returns the posts with a quotation that may be of them."""
    keys = [account.key for account in identity.accounts]
    tag = keyed_digest(gone.key, "tag", min(keys or identity.names, default="proxy"))[:8]
    _enlist_names(home, identity, gone, tag)
    stories = stored_stories(home)
    run = stories.filter(pl.col("author_key").is_in(keys))["story_id"]
    zeroth = (pl.col("position") == -1) & pl.col("author_key").is_null()
    # A copy on the site is theirs only along with its author, who would be forgotten with it.
    copies = copies_of(home, keys).filter(pl.col("source") != raw.CRAWL_SOURCE)
    by_them = (
        pl.col("author_key").is_in(keys)
        | pl.col("post_id").is_in(copies["post_id"].implode())
        | pl.col("post_id").is_in(proxies.post_ids().implode())
        | (zeroth & pl.col("story_id").is_in(run.implode()))
    ).fill_null(False)
    posts = stored_posts(home)
    theirs = (
        posts.filter(by_them).select("post_id", "story_id", "web_id", "text", "spans").collect()
    )
    gone.stories |= dict.fromkeys(map(gone.clean_id, run), tag)
    for post_id, text in with_clean_ids(theirs, gone)["post_id", "text"].iter_rows():
        gone.posts[post_id] = tag
        # This lets an import know the post again under a new name.
        gone.include_quote(f"{post_id} {text}")
    for web_id, text in theirs.drop_nulls("web_id")["web_id", "text"].iter_rows():
        # A later crawl or import has it under this id, which proves nothing without the words.
        gone.include("web id", web_id)
        gone.include_quote(f"{raw.CRAWL_SOURCE}:{web_id} {text}")
    their_stories = {*theirs["story_id"], *run}
    for story_id in map(gone.clean_id, their_stories):
        for name in identity.names:
            gone.include("here", story_id, plain_name(name))
    others = posts.filter(~by_them)
    sheets = others.filter((pl.col("tab") == "char") | pl.col("character").is_not_null())
    for batch in sheets.collect_batches(chunk_size=_BATCH_ROWS):
        spare_characters(with_clean_ids(batch, gone), gone, their_stories)
    writings = Writings(own_words(*row) for row in theirs["text", "spans"].iter_rows())
    return trace_quotations(others, writings, identity, gone)


def _enlist_names(home: Home, identity: Identity, gone: ForgetList, tag: str) -> None:
    gone.include_names(identity.names, present=False)
    gone.include_names(identity.present, present=True)
    for account in identity.accounts:
        gone.include_author(account.key)
        for name in account.names:
            gone.include("theirs in", account.source, letters_of(name))
            include_player(gone, account.source, name, is_word=is_ordinary(name))
        for name in account.present if account_id(account.key) else ():
            gone.include("has id", account.source, letters_of(name))
    for account in identity.namesakes + identity.lookalikes:
        for name in account.names:
            gone.note_stranger(account.source, name)
    for name in identity.names:
        if word := plain_spelling(name):
            used = stored_posts(home).select(pl.col("text").str.contains(as_a_noun(word)).any())
            if not used.collect(engine="streaming").item():
                gone.include("word", word)
    own = [each for each in identity.accounts if each.source == raw.CRAWL_SOURCE]
    held = [each for each in identity.namesakes if each.source == raw.CRAWL_SOURCE]
    free = {name for name in identity.present if not any(each.had(name) for each in held)}
    gone.show_as(tag, {name for each in own for name in each.present} if own else free)


def traces_of(home: Home, gone: ForgetList) -> Traces:
    found = Traces()
    tables = (raw.posts_table(home, source) for source in raw.sources(home))
    for posts in (batch for table in tables for batch in table.batches()):
        wrote = is_theirs(with_clean_ids(posts, gone), gone)
        theirs, others = posts.filter(wrote), posts.filter(~wrote)
        found.post_ids += theirs["post_id"].to_list()
        found.author_keys.update(theirs["author_key"].drop_nulls())
        found.texts += (own_words(*row) for row in theirs["text", "spans"].iter_rows())
        found.redacted_ids += _changed(others, redact_posts(others, gone))["post_id"].to_list()
    found.posts = dict(sorted(Counter(map(source_of, found.post_ids)).items()))
    stories = stored_stories(home)
    run = stories.filter(is_run_by_them(with_clean_ids(stories, gone), gone))
    found.author_keys.update(run["author_key"].drop_nulls())
    found.games_run = run["author_key"].count()
    found.changed_story_ids = _changed(stories, redact_stories(stories, gone))["story_id"].to_list()
    return found


def _changed(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """The rows of `old` that differ from those in their place in `new`."""
    return old.filter(pl.any_horizontal(old[name].ne_missing(new[name]) for name in old.columns))
