"""Find all that a home holds of one member: their other names, their posts, quotations of them."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import polars as pl

from warehouse import raw
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList, plain_words
from warehouse.members.names import plain_name
from warehouse.members.redact import is_run_by_them, is_theirs, redact_stories, redactions
from warehouse.members.secret import pseudonym, pseudonym_key
from warehouse.members.spans import rewrite

# A shorter quotation could be anyone's words.
MIN_TRACED_CHARACTERS = 30

_WHO = ("post_id", "story_id", "position", "author_key", "author", "web_id")


@dataclass
class Traces:
    """What the raw tables still hold of forgotten members, rows that the site removed included."""

    posts: dict[str, int] = field(default_factory=dict)
    games_run: int = 0
    names: set[str] = field(default_factory=set)
    author_keys: set[str] = field(default_factory=set)
    texts: list[str] = field(default_factory=list)
    redacted_ids: list[str] = field(default_factory=list)
    retitled_ids: list[str] = field(default_factory=list)


def enlist(home: Home, author: str, gone: ForgetList) -> set[str]:
    """Put the member on the list, in memory, and return every name that they have had."""
    posts, stories = _posts(home).select(_WHO).collect(), _stories(home)
    people = pl.concat(frame.select("author_key", "author") for frame in (posts, stories))
    people = people.drop_nulls().unique()
    key = pseudonym_key(home)
    names = {name for who, name in people.iter_rows() if pseudonym(key, who) == author} or {author}
    names |= _names_on_site(home, names)
    if author not in names:
        gone.include(names=[f"pseudonym {author}"])
    # The same post under two names, in the crawl and in an import, shows a rename.
    while True:
        gone.include(names=names)
        theirs = posts.filter(is_theirs(posts, gone))
        copies = posts.join(theirs.drop_nulls("web_id"), on="web_id", how="semi")
        run = stories.filter(is_run_by_them(stories, gone))
        rows = pl.concat(frame.select("author_key", "author") for frame in (theirs, copies, run))
        on_site = f"{raw.CRAWL_SOURCE}:" + theirs["web_id"].drop_nulls()
        known = len(gone.posts) + len(gone.stories)
        gone.include(
            authors=rows["author_key"].drop_nulls(),
            posts=[*theirs["post_id"], *copies["post_id"], *on_site],
            stories=run["story_id"],
        )
        found = set(rows["author"].drop_nulls())
        if found <= names and len(gone.posts) + len(gone.stories) == known:
            break
        names |= found | _names_on_site(home, found - names)
    names |= _trace_quotations(home, gone, set(map(plain_name, people["author"])))
    return set({plain_name(name): name for name in sorted(names, reverse=True)}.values())


def traces(home: Home, gone: ForgetList) -> Traces:
    found = Traces()
    sources: Counter[str] = Counter()
    for posts in _batches(home):
        wrote = is_theirs(posts, gone)
        theirs, others = posts.filter(wrote), posts.filter(~wrote)
        sources.update(post_id.partition(":")[0] for post_id in theirs["post_id"])
        found.names.update(theirs["author"].drop_nulls())
        found.author_keys.update(theirs["author_key"].drop_nulls())
        found.texts += theirs["text"].to_list()
        found.redacted_ids += others["post_id"].gather(redactions(others, gone)["row"]).to_list()
    stories = _stories(home)
    run = stories.filter(is_run_by_them(stories, gone)).drop_nulls("author_key")
    found.posts, found.games_run = dict(sorted(sources.items())), run.height
    found.author_keys.update(run["author_key"])
    retitled = stories["title"].ne_missing(redact_stories(stories, gone)["title"])
    found.retitled_ids = stories.filter(retitled)["story_id"].to_list()
    return found


def not_found(home: Home, author: str) -> str:
    handles = _posts(home).select(pl.col("author").unique().drop_nulls()).collect()["author"]
    by_plain_name = {plain_name(handle): handle for handle in handles}
    close = difflib.get_close_matches(plain_name(author), by_plain_name, n=3)
    guess = f" Did you mean {' or '.join(by_plain_name[name] for name in close)}?" if close else ""
    return (
        f"{home.root} holds nothing by a member called {author!r}.{guess} "
        "To keep that name out of later crawls and imports all the same, add --unseen."
    )


def _names_on_site(home: Home, names: set[str]) -> set[str]:
    if raw.CRAWL_SOURCE not in raw.sources(home):
        return set()
    from rpg_crawler.store.erasing import known_names

    return {known for name in names for known in known_names(home, name)}


def _trace_quotations(home: Home, gone: ForgetList, members: set[str]) -> set[str]:
    """List quotations of their words that name no source, or a name that no one has today.

    Returns those names: a quotation keeps the name that its source had at the time.
    """
    own_words = []
    unsourced: defaultdict[str | None, list[str]] = defaultdict(list)
    for posts in _batches(home):
        rows = posts.with_columns(theirs=is_theirs(posts, gone))
        rows = rows.filter(pl.col("theirs") | (pl.col("spans").list.len() > 0))
        for post_id, text, spans, theirs in rows["post_id", "text", "spans", "theirs"].iter_rows():
            quotes = [span for span in spans or () if span["kind"] == "quote"]
            if theirs:
                cuts = [(quote["start"], quote["end"], "\n") for quote in quotes]
                own_words.append(plain_words(rewrite(text, [], cuts)[0]))
                # This lets an import know the post again under a new name.
                gone.include(quotes=[f"{post_id} {text}"])
                continue
            for quote in quotes:
                words = plain_words(text[quote["start"] : quote["end"]])
                unknown = plain_name(quote["member"] or "") not in members
                if unknown and len(words) >= MIN_TRACED_CHARACTERS:
                    unsourced[quote["member"]].append(words)
    everything = "\n".join(own_words)
    names = set()
    for member, quotations in unsourced.items():
        traced = [words for words in quotations if words in everything]
        gone.include(quotes=traced)
        if member and len(traced) == len(quotations):
            names.add(member)
    gone.include(names=names)
    return names


def _posts(home: Home) -> pl.LazyFrame:
    tables = (raw.posts_table(home, source).scan() for source in raw.sources(home))
    return pl.concat([pl.LazyFrame(schema=raw.POSTS), *tables])


def _batches(home: Home) -> Iterator[pl.DataFrame]:
    yield from _posts(home).select(*_WHO, "text", "spans").collect_batches(chunk_size=20_000)


def _stories(home: Home) -> pl.DataFrame:
    tables = (raw.stories_table(home, source).scan() for source in raw.sources(home))
    return pl.concat([pl.LazyFrame(schema=raw.STORIES), *tables]).collect()
