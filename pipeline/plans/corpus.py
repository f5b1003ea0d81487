"""The four assets from raw posts to a corpus release."""

from collections.abc import Mapping

from pipeline.corpus.rules import EXPLANATIONS, RULES_VERSION
from pipeline.corpus.settings import CorpusSettings
from pipeline.corpus.stages import splits as dealing
from pipeline.versioning.plan import Build, Hashed, Plan
from pipeline.versioning.planner import Inputs
from warehouse.artifacts import Check, Outcome, digest
from warehouse.errors import InputError
from warehouse.files import read_json
from warehouse.members.secret import key_id, pseudonym_key

# Reading sheets holds the interpreter's lock, so the first stage wants processes, unless starting
# them takes longer than the work. The other stages are array operations, which threads can share.
PARTS_WORTH_PROCESSES = 4
_STAGES = ("filtered_sentences", "normalized_tokens", "splits")


def filtered_sentences(inputs: Inputs) -> Plan:
    from pipeline.privacy import masking

    if not any(inputs.home.raw.glob("*")):
        raise InputError(
            f"There are no posts in {inputs.home.root} yet. To crawl, materialise forum_posts "
            "with `crawl.contact` set in the Launchpad or in rpg.toml. To import, materialise "
            "imported_posts with `files` set in the Launchpad."
        )
    key = pseudonym_key(inputs.home)
    return inputs.plan(
        _filter,
        pseudonym_key=Hashed(key_id(key), key),
        privacy_rules=Hashed(str(masking.RULES_VERSION)),
    )


def normalized_tokens(inputs: Inputs) -> Plan:
    return inputs.plan(_normalize)


def splits(inputs: Inputs) -> Plan:
    ledger = inputs.home.state / "splits.json"
    stories = read_json(inputs.artifacts["normalized_tokens"].path / dealing.STORIES_FILE)
    # What the ledger will say of these stories, so that writing it changes no version.
    assigned = dealing.assign_splits(stories, dealing.read_ledger(ledger))
    return inputs.plan(_split, split_ledger=Hashed(digest(assigned), (ledger, assigned)))


def corpus(inputs: Inputs) -> Plan:
    # A release outlives the stages before it, so its manifest states their settings too.
    upstream = [artifact.spec.settings for artifact in inputs.artifacts.values()]
    settings = {name: value for stage in upstream for name, value in stage.items()}
    return inputs.plan(_release, settings | inputs.declared_settings())


def _filter(build: Build) -> Outcome:
    from pipeline.corpus.stages import audit, partitions
    from pipeline.corpus.stages.drivers import filter_sentences

    raw, key = build.content["raw"], build.content["pseudonym_key"]
    settings = CorpusSettings(**build.settings)
    stories, posts = raw.stories(), raw.posts()
    plan = partitions.assign_parts(stories, posts, partitions.PART_BYTES)
    parts = max(plan["part"].n_unique(), 1)
    read = {"stories": plan.height, "posts": int(plan["posts"].sum())}
    build.log(f"Filtering {read['posts']:,} posts of {read['stories']:,} stories in {parts} parts.")
    with build.pool(threads=parts < PARTS_WORTH_PROCESSES) as pool:
        counts = filter_sentences(
            stories, posts, plan, build.folder, key=key, settings=settings, pool=pool
        )
    leaks = counts.pop("leaks")
    dropped = {
        name.removeprefix("dropped_"): counts.pop(name)
        for name in sorted(counts)
        if name.startswith("dropped_")
    }
    found = {name: counts[name] for name in read} | {
        "sentences": counts["kept_sentences"] + sum(dropped.values())
    }
    checks = [
        _balance(read | {"sentences": counts["sentences"]}, found),
        audit.check_no_leak(leaks),
    ]
    return Outcome(dict(counts), {"dropped": dropped}, checks)


def _normalize(build: Build) -> Outcome:
    from pipeline.corpus.stages.drivers import normalize_tokens

    filtered = build.artifacts["filtered_sentences"]
    with build.pool(threads=True) as pool:
        counts = normalize_tokens(
            filtered.path, build.folder, min_tokens=build.settings["min_tokens"], pool=pool
        )
    found = {"sentences": counts["kept_sentences"] + counts["dropped_sentences"]}
    checks = [_balance({"sentences": filtered.counts["sentences"]}, found)]
    return Outcome(dict(counts), {}, checks)


def _split(build: Build) -> Outcome:
    import polars as pl

    from pipeline.corpus.stages.copies import find_copies
    from pipeline.corpus.stages.release import SPLITS_FILE

    normalized = build.artifacts["normalized_tokens"]
    ledger, assigned = build.content["split_ledger"]
    dealing.write_ledger(ledger, dealing.read_ledger(ledger) | assigned)
    table = pl.DataFrame(
        list(assigned.items()), {"story_id": pl.String, "split": pl.String}, orient="row"
    )
    table.write_parquet(build.folder / SPLITS_FILE)
    held_out = table.filter(pl.col("split") != "train")["story_id"]
    with build.pool(threads=True) as pool:
        similarity = build.settings["copy_similarity"]
        copies = find_copies(
            normalized.path, held_out, build.folder, similarity=similarity, pool=pool
        )
    counts = {f"{split}_stories": table.filter(split=split).height for split in dealing.SPLITS}
    stories = len(read_json(normalized.path / dealing.STORIES_FILE))
    dealt = sum(counts.values())
    check = Check(
        "disjoint_splits",
        dealt == stories,
        f"{stories:,} stories, {dealt:,} in the three splits",
    )
    counts |= {
        f"copied_{kind}s": copies.filter(kind=kind).height for kind in ("action", "description")
    }
    return Outcome(counts, {}, [check])


def _release(build: Build) -> Outcome:
    from pipeline.corpus.stages import audit
    from pipeline.corpus.stages.release import Sources, write_release
    from warehouse.releases.card import describe

    filtered = build.artifacts["filtered_sentences"]
    with build.pool(threads=True) as pool:
        written = write_release(
            Sources(*(build.artifacts[name].path for name in _STAGES)), build.folder, pool=pool
        )
    funnel = audit.funnel(build.folder, filtered.counts)
    checks = [
        audit.check_schema(build.folder),
        audit.check_unique_ids(build.folder),
        audit.check_rows_accounted_for(build.folder, funnel),
        audit.check_disjoint_splits(build.folder),
        audit.check_no_leak(written.leaks),
    ]
    spec = build.spec
    describe(build.folder, version=spec.version, settings=spec.settings, rules=RULES_VERSION)
    stories = written.stories
    totals = stories.drop("story_id", "split", "story_posts", "story_words", "sheet_words").sum()
    counts = {"stories": stories.height, **totals.row(0, named=True)}
    counts |= {f"{split}_stories": stories.filter(split=split).height for split in dealing.SPLITS}
    details = {
        "funnel": funnel,
        "statistics": audit.statistics(stories),
        "splits": audit.split_sizes(stories),
        "reasons": {str(reason): text for reason, text in EXPLANATIONS.items()},
    }
    return Outcome(counts, details, checks)


def _balance(read: Mapping[str, int | float], found: Mapping[str, int | float]) -> Check:
    told = "; ".join(f"{read[name]:,} {name} read, {found[name]:,} accounted for" for name in read)
    return Check("rows_accounted_for", read == found, told)
