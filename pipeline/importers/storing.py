"""Turn an import's checked rows into raw rows and commit what is new."""

import re
from datetime import UTC, datetime

import polars as pl

from pipeline.importers import identity
from pipeline.importers.bbcode import MARKUP_SIGN, to_plain
from pipeline.importers.cells import refuse
from warehouse import raw
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList
from warehouse.members.names import plain_name
from warehouse.members.redact import is_theirs, redact, redact_posts, redact_stories


def check_source(home: Home, source: str) -> None:
    if source.lower() == raw.CRAWL_SOURCE:
        raise InputError(f"The source {source!r} is the crawl's. Choose another --source.")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", source):
        raise InputError(
            f"The source {source!r} must be up to 64 letters, digits, dots, hyphens and "
            "underscores, and start with a letter or digit."
        )
    # A source is a folder, and some file systems ignore letter case.
    for stored in raw.sources(home):
        if stored != source and stored.lower() == source.lower():
            raise InputError(f"There is a source {stored!r}. Use that spelling, or another name.")


def store(home: Home, source: str, rows: pl.DataFrame, *, replace: bool) -> dict[str, int]:
    rows = identity.without_repeats(identity.with_ids(rows, source))
    counts = {"stories": rows["story_id"].n_unique(), "posts": rows.height}
    stories_table, posts_table = raw.stories_table(home, source), raw.posts_table(home, source)
    with home.lock("imports"), home.lock(f"raw-{source}"):
        gone = ForgetList.load(home)
        slots = posts_table.scan().select("post_id", *identity.SLOT).collect()
        rows = _without_forgotten(_as_plain_text(rows, gone), gone)
        rows = identity.with_positions(rows, slots)
        stored_stories = stories_table.scan().collect()
        stories = redact_stories(identity.stories_of(rows, stored_stories, replace=replace), gone)
        added = rows.join(slots, on="post_id", how="anti", maintain_order="left")
        changed = _changed(rows, posts_table, replace=replace)

        now = datetime.now(UTC)
        history = {name: pl.lit(now) for name in ("first_seen", "changed_at")}
        # The posts are one commit, and an imported story shows only once it has posts.
        stories_table.upsert(_changed_stories(stories, stored_stories).with_columns(**history))
        posts = pl.concat([added, changed]).with_columns(**history).sort(identity.SLOT)
        (posts_table.upsert if changed.height else posts_table.append)(posts)
    return counts | {
        "added": added.height,
        "replaced": changed.height,
        "unchanged": rows.height - added.height - changed.height,
        "forgotten": counts["posts"] - rows.height,
    }


def _as_plain_text(rows: pl.DataFrame, gone: ForgetList) -> pl.DataFrame:
    rows = rows.with_columns(spans=pl.lit([], pl.List(raw.SPAN))).with_row_index("row")
    marked = rows.filter(pl.col("text").str.contains(MARKUP_SIGN)).select("row", "text", "spans")
    members = set(map(plain_name, rows["author"].unique().drop_nulls()))

    def is_member(name: str) -> bool:
        return plain_name(name) in members or gone.has_name(name)

    plain = [(row, *to_plain(text, is_member)) for row, text, _ in marked.iter_rows()]
    return rows.update(pl.DataFrame(plain, schema=marked.schema, orient="row"), on="row").drop(
        "row"
    )


def _without_forgotten(rows: pl.DataFrame, gone: ForgetList) -> pl.DataFrame:
    """Leave out forgotten members, learning from their posts any name they have taken since."""
    if not gone:
        return rows
    on_site = (f"{raw.CRAWL_SOURCE}:" + pl.col("web_id")).is_in(gone.posts).fill_null(False)
    listed = rows.with_columns(on_site=on_site).filter(
        pl.col("on_site") | pl.col("post_id").is_in(gone.posts)
    )
    # Another file may use the same ids for other people, so an id alone proves nothing.
    proven = pl.Series(
        [
            same_on_site or gone.has_name(author) or gone.has_quote(f"{post_id} {text}")
            for same_on_site, post_id, author, text in listed.select(
                "on_site", "post_id", "author", "text"
            ).iter_rows()
        ],
        dtype=pl.Boolean,
    )
    theirs = listed.filter(proven)
    doubtful = listed.filter(~proven).drop_nulls("author").join(theirs, on="author", how="anti")
    if doubtful.height:
        refuse(
            doubtful,
            f"post {doubtful['post_id'][0]} has the id of a post that was forgotten, but another "
            f"author and text. {identity.APART}",
        )
    gone.include(names=theirs["author"].drop_nulls(), posts=theirs["post_id"])
    running = is_theirs(rows, gone) & (rows["position"] == -1).fill_null(False)
    gone.include(stories=rows.filter(running)["story_id"])
    gone.save()
    titles = {title: redact(title, [], gone)[0] for title in rows["title"].unique().drop_nulls()}
    return redact_posts(rows.with_columns(pl.col("title").replace(titles)), gone)


def _changed(rows: pl.DataFrame, table: raw.RawTable, *, replace: bool) -> pl.DataFrame:
    """The rows that alter a stored post, or fill in one of its empty columns."""
    pairs = rows.lazy().join(table.scan(), on="post_id", suffix="_old", maintain_order="left")
    fills_in = pl.any_horizontal(
        pl.col(name).is_not_null() & pl.col(f"{name}_old").is_null() for name in identity.COMPARED
    )
    changed = pairs.filter(identity.differs() | fills_in).collect()
    if not replace and (clashes := changed.filter(identity.differs())).height:
        refuse(
            clashes,
            f"post {clashes['post_id'][0]} was imported before with other content. "
            f"{identity.APART}; if these are corrections, add --replace",
        )
    return changed.with_columns(
        pl.coalesce(name, f"{name}_old") for name in (*identity.COMPARED, "author")
    ).select(rows.columns)


def _changed_stories(stories: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    names = [name for name in stories.columns if name != "story_id"]
    pairs = stories.join(stored, on="story_id", how="left", suffix="_old", maintain_order="left")
    pairs = pairs.with_columns(pl.coalesce(name, f"{name}_old") for name in names)
    return pairs.with_columns(pl.col("tags").fill_null([])).filter(
        pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_old")) for name in names)
    )
