"""Remove forgotten members from the warehouse: the artifacts that held them, and the raw tables."""

from collections.abc import Collection

import polars as pl

from pipeline.pinning import pin, pinned_release
from pipeline.privacy.tracing import MIN_TRACED_CHARACTERS, Traces
from warehouse import raw
from warehouse.artifacts import Artifact, Store
from warehouse.errors import RpgError
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList
from warehouse.members.redact import is_theirs, redact_posts, redact_stories
from warehouse.members.secret import pseudonym
from warehouse.releases.layout import RELEASE_KIND
from warehouse.releases.reading import Release
from warehouse.releases.versions import label


def stored(store: Store) -> list[str]:
    """Every version as KIND/VERSION, damaged ones too."""
    folders = store.home.artifacts.glob("*/[!.]*")
    return sorted(f"{path.parent.name}/{path.name}" for path in folders if not path.is_symlink())


def clean_artifacts(store: Store, gone: ForgetList, traces: Traces) -> list[str]:
    """The releases that never held them, the steps that led to those, and what was built on those.

    Whatever cannot be shown to be clean is not.
    """
    artifacts = {name: each for name in stored(store) if (each := _readable(store, name))}
    kinds = set(store.kinds())
    inputs = {
        name: {f"{kind}/{version}" for kind, version in each.spec.inputs.items() if kind in kinds}
        for name, each in artifacts.items()
    }
    releases = {name: each for name, each in artifacts.items() if each.kind == RELEASE_KIND}
    clean = {name for name, each in releases.items() if not _holds_them(each, gone, traces)}
    while upstream := {source for name in clean for source in inputs.get(name, ())} - clean:
        clean |= upstream
    built_on = {
        name for name in artifacts if inputs[name] and "raw" not in artifacts[name].spec.inputs
    }
    while downstream := {
        name for name in built_on - clean - set(releases) if inputs[name] <= clean
    }:
        clean |= downstream
    return sorted(clean)


def withdraw_all_but(store: Store, spared: Collection[str]) -> None:
    pinned = pinned_release(store.home)
    if pinned and f"{RELEASE_KIND}/{pinned}" not in spared:
        pin(store.home, None)
    while True:
        # Withdrawing waits for a build of that kind to end, and clears what a killed one left.
        for kind in store.kinds():
            store.withdraw(kind, "none")
        doomed = [name for name in stored(store) if name not in spared]
        if not doomed:
            return
        for name in doomed:
            store.withdraw(*name.split("/"))


def purge_source(home: Home, source: str, gone: ForgetList) -> None:
    """Rewrite one source's tables without them, and delete the files of all earlier commits."""
    posts_table, stories_table = raw.posts_table(home, source), raw.stories_table(home, source)
    theirs: list[str] = []
    redacted = [pl.DataFrame(schema=raw.POSTS)]
    for posts in posts_table.scan().collect_batches(chunk_size=20_000):
        theirs += posts.filter(is_theirs(posts, gone))["post_id"].to_list()
        redacted.append(_changed(posts, redact_posts(posts, gone), "post_id", ("text", "spans")))
    posts_table.delete(theirs)
    posts_table.upsert(pl.concat(redacted))
    stories = stories_table.scan().collect()
    compared = ("title", "author", "author_key")
    stories_table.upsert(_changed(stories, redact_stories(stories, gone), "story_id", compared))
    posts_table.vacuum()
    stories_table.vacuum()


def _changed(
    old: pl.DataFrame, new: pl.DataFrame, key: str, names: tuple[str, ...]
) -> pl.DataFrame:
    pairs = new.join(old.select(key, *names), on=key, suffix="_old")
    differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_old")) for name in names)
    return pairs.filter(differs).select(new.columns)


def _readable(store: Store, name: str) -> Artifact | None:
    try:
        artifact = store.get(*name.split("/"))
    except RpgError:
        return None
    return artifact if artifact and label(artifact) == name else None


def _holds_them(artifact: Artifact, gone: ForgetList, traces: Traces) -> bool:
    release = Release(artifact)
    by_them = pl.col("author_id").is_in([pseudonym(gone.key, who) for who in traces.author_keys])
    listed = pl.col("post_id").is_in([*gone.posts, *traces.redacted_ids])
    # An older release may quote them in a post that has been edited since.
    lines = {line.strip() for text in traces.texts for line in text.splitlines()}
    lines = {line for line in lines if len(line) >= MIN_TRACED_CHARACTERS}
    searches = (
        ("stories", by_them | pl.col("story_id").is_in(traces.retitled_ids)),
        ("posts", by_them | listed),
        ("posts", pl.col("text").str.contains_any(list(lines)) if lines else pl.lit(False)),
    )
    try:
        return any(
            release.scan(table).select(found.any()).collect(engine="streaming").item()
            for table, found in searches
        )
    except (RpgError, ValueError, OSError, pl.exceptions.PolarsError):
        return True
