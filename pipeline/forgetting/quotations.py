"""Find the quotations of a member whose source does not settle whose they are."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from pipeline.forgetting.accounts import Account
from pipeline.forgetting.identity import Identity
from pipeline.forgetting.wording import MIN_TRACED_CHARACTERS, Writings, own_words
from warehouse.members.forgotten import ForgetList, plain_words, source_of
from warehouse.members.names import plain_name


@dataclass(frozen=True)
class Quotation:
    post_id: str
    story_id: str
    posted_at: datetime | None
    source: str | None
    text: str
    words: str
    """The text without the quotations inside it."""


def trace_quotations(
    others: pl.LazyFrame, theirs: Writings, identity: Identity, gone: ForgetList
) -> list[str]:
    """List those that are theirs, and return the ids of the posts where that is in doubt.

    Words alone never make a quotation's source one of their names.
    """
    names = set(map(plain_name, identity.names))
    by_namesakes = others.filter(pl.col("author_key").is_in([a.key for a in identity.namesakes]))
    namesakes = Writings(
        own_words(*row) for row in by_namesakes.select("text", "spans").collect().rows()
    )
    doubtful, by_words = [], []
    for quotation in _quotations(others):
        matches = theirs.are_quoted_in(quotation.words)
        if quotation.source and plain_name(quotation.source) in names:
            if gone.has_name(quotation.source, quotation.story_id):
                verdict: bool | None = True
            elif matches != namesakes.are_quoted_in(quotation.words):
                verdict = matches
            else:
                verdict = _held_name(identity, quotation)
            if verdict:
                # Listed even if the name is enough today, since someone else may take it.
                where = "" if matches else source_of(quotation.story_id)
                gone.include_quote(quotation.text, quotation.source, where)
            elif verdict is None:
                doubtful.append(quotation.post_id)
        elif matches and _is_telling(quotation.words):
            by_words.append(quotation.text)
    for text in set(by_words) - _written_by_others(others, by_words):
        gone.include_quote(text)
    return sorted(set(doubtful))


def _quotations(posts: pl.LazyFrame) -> Iterator[Quotation]:
    quoting = posts.filter(pl.col("spans").list.len() > 0)
    rows = quoting.select("post_id", "story_id", "posted_at", "text", "spans")
    for batch in rows.collect_batches(chunk_size=20_000):
        for post_id, story_id, posted_at, text, spans in batch.iter_rows():
            for span in filter(lambda span: span["kind"] == "quote", spans):
                start, end = span["start"], span["end"]
                inner = [
                    s for s in spans if s is not span and start <= s["start"] < s["end"] <= end
                ]
                words = own_words(text[:end], inner)[start:]
                yield Quotation(
                    post_id, story_id, posted_at, span["member"], text[start:end], words
                )


def _is_telling(text: str) -> bool:
    """Neither a few words nor a blank form, which everyone in a game copies."""
    words = plain_words(text)
    return len(words) >= MIN_TRACED_CHARACTERS and 2 * text.count(":") < len(words.split())


def _written_by_others(others: pl.LazyFrame, quotations: list[str]) -> set[str]:
    if not quotations:
        return set()
    found = pl.col("text").str.extract_many(
        list({text.strip() for text in quotations}), overlapping=True
    )
    rows = others.select("text", "spans", found=found).filter(pl.col("found").list.len() > 0)
    written = {
        words
        for text, spans, found in rows.collect(engine="streaming").iter_rows()
        for words in found
        if words in own_words(text, spans)
    }
    return {text for text in quotations if text.strip() in written}


def _held_name(identity: Identity, quotation: Quotation) -> bool | None:
    """Whether the name was theirs when the quotation was posted, or None if that is not known."""
    name, time = plain_name(quotation.source or ""), quotation.posted_at
    if time is None:
        return None

    def is_ruled_out(holders: list[Account], rivals: list[Account]) -> bool:
        """They had yet to post, or a rival had taken the name after them."""
        taken = [each.since[name] for each in rivals if each.has(name) and name in each.since]
        return all(
            time < each.since.get(name, each.first_post or time)
            or (not each.has(name) and any(start <= time for start in taken))
            for each in holders
        )

    own, others = (
        [a for a in each if a.had(name)] for each in (identity.accounts, identity.namesakes)
    )
    not_theirs, not_anothers = is_ruled_out(own, others), is_ruled_out(others, own)
    return None if not_theirs == not_anothers else not_anothers
