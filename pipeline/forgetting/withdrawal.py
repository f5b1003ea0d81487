"""Delete what was built from forgotten members' words, and nothing that is not ours."""

import re
import shutil
from collections.abc import Collection

import polars as pl

from pipeline.corpus.corrections import Correction, drop_corrections
from pipeline.corpus.stages.splits import rename_stories
from pipeline.forgetting.tracing import Traces
from pipeline.forgetting.wording import MIN_TRACED_CHARACTERS
from pipeline.pinning import pin, pinned_release
from warehouse.artifacts import Artifact, Store
from warehouse.errors import RpgError
from warehouse.exports.writing import remove_exports
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList
from warehouse.members.names import Oddness, oddness
from warehouse.members.redact import masked
from warehouse.members.secret import pseudonym
from warehouse.releases.layout import RELEASE_KIND
from warehouse.releases.reading import Release
from warehouse.releases.versions import label

# Stands among the spared artifacts when all are, and so are the checkpoints of their training.
_CHECKPOINTS = "work"
# What we keep in work/ and cache/ is named for a digest, or is a draft of such a file.
_OUR_NAME = re.compile(
    r"(?:[\w.-]+-)?[0-9a-f]{16}(?:\.(?:safetensors|partial|jsonl?|parquet))*|\.draft-\w+"
)


def stored(store: Store) -> list[str]:
    """Every version as KIND/VERSION, damaged ones too."""
    return [f"{folder.parent.name}/{folder.name}" for folder in store.folders()]


def spared(store: Store, gone: ForgetList, traces: Traces, names: Collection[str]) -> list[str]:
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
    clean = {name for name, each in releases.items() if not _holds_them(each, gone, traces, names)}
    while upstream := {source for name in clean for source in inputs.get(name, ())} - clean:
        clean |= upstream
    built_on = {
        name for name in artifacts if inputs[name] and "raw" not in artifacts[name].spec.inputs
    }
    while downstream := {
        name for name in built_on - clean - set(releases) if inputs[name] <= clean
    }:
        clean |= downstream
    is_untouched = clean >= set(stored(store) if traces else releases)
    return sorted({*stored(store), _CHECKPOINTS} if is_untouched else clean)


def withdraw_all_but(store: Store, spared: Collection[str]) -> None:
    pinned = pinned_release(store.home)
    if pinned and f"{RELEASE_KIND}/{pinned}" not in spared:
        pin(store.home, None)
    while True:
        for kind in store.kinds():
            store.settle(kind)
        doomed = [name for name in stored(store) if name not in spared]
        if not doomed:
            return
        for name in doomed:
            store.withdraw(*name.split("/"))


def clear_state(home: Home, gone: ForgetList, traces: Traces) -> None:
    """Take them out of the small files that cannot be rebuilt."""
    pseudonyms = {pseudonym(gone.key, who) for who in traces.author_keys}

    def is_about_them(correction: Correction) -> bool:
        ids = filter(
            None, (correction.story, correction.post, correction.character, correction.merge_into)
        )
        # The id of a character with a sheet starts with that of its post.
        posts = [each.partition("#")[0] for each in (correction.post, correction.character) if each]
        return (
            correction.author in pseudonyms
            or any(post in gone.posts for post in posts)
            or any(gone.clean_id(each) != each for each in ids)
            or masked(gone, correction.story, correction.typed) != correction.typed
        )

    drop_corrections(home, is_about_them)
    rename_stories(home, gone.clean_id)


def clear_leftovers(home: Home, spared: Collection[str]) -> None:
    """Delete our caches, and the exports and checkpoints that may hold their words."""
    kept = {name.partition("/")[2] for name in spared if name.startswith(f"{RELEASE_KIND}/")}
    remove_exports(home.root, kept)
    shutil.rmtree(home.cache / "import", ignore_errors=True)
    for folder in (home.cache,) if _CHECKPOINTS in spared else (home.cache, home.work):
        for path in list(folder.glob("*/*")):
            if not _OUR_NAME.fullmatch(path.name):
                continue
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)


def _readable(store: Store, name: str) -> Artifact | None:
    try:
        artifact = store.get(*name.split("/"))
    except RpgError:
        return None
    return artifact if artifact and label(artifact) == name else None


def _holds_them(
    artifact: Artifact, gone: ForgetList, traces: Traces, names: Collection[str]
) -> bool:
    release = Release(artifact)
    by_them = pl.col("author_id").is_in([pseudonym(gone.key, who) for who in traces.author_keys])
    post_ids, story_ids = (
        [*ids, *map(gone.clean_id, ids)]
        for ids in ([*gone.posts, *traces.post_ids, *traces.redacted_ids], traces.changed_story_ids)
    )
    # An older release may quote or name them in a post that has been edited since.
    lines = {line.strip() for text in traces.texts for line in text.splitlines()}
    words = [line for line in lines if len(line) >= MIN_TRACED_CHARACTERS]
    words += [name for name in names if oddness(name) is Oddness.DISTINCT and gone.has_name(name)]

    def repeats(text: pl.Expr) -> pl.Expr:
        return text.str.contains_any(words) if words else pl.lit(False)

    heading = pl.concat_str("title", pl.col("tags").list.join(" "), "url", ignore_nulls=True)
    # Ids first: they settle most releases, and a search for their words takes seconds to prepare.
    searches = (
        ("posts", by_them | pl.col("post_id").is_in(post_ids)),
        ("stories", by_them | pl.col("story_id").is_in(story_ids) | repeats(heading)),
        ("posts", repeats(pl.col("text"))),
    )
    try:
        return any(
            release.scan(table).select(found.any()).collect(engine="streaming").item()
            for table, found in searches
        )
    except (RpgError, ValueError, OSError, pl.exceptions.PolarsError):
        return True
