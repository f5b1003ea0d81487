"""The four stages from raw posts to a release. Each works only on the parts that changed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

import numpy as np
import polars as pl

from pipeline.corpus.advice import why_so_little
from pipeline.corpus.characters.correcting import with_corrections
from pipeline.corpus.corrections import Correction
from pipeline.corpus.reasons import EXPLANATIONS
from pipeline.corpus.settings import CorpusSettings
from pipeline.corpus.stages import audit, copies, partitions, release, splits
from pipeline.corpus.stages.filtered_sentences import filter_part
from pipeline.corpus.stages.normalized_tokens import load_normal_form, normalize_part
from pipeline.privacy.leaks import LeakSearch
from pipeline.privacy.story_handles import released_id, with_handles, would_be_masked
from warehouse.artifacts import Artifact, Outcome, Spec, digest
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.members.secret import keyed_digest
from warehouse.parts import build_parts, part_keys, part_results, require_whole
from warehouse.raw import Snapshot
from warehouse.releases.card import describe
from warehouse.releases.layout import SPLITS

# Reading sheets holds the interpreter's lock, so the first stage wants processes, unless starting
# them takes longer than the work. The other stages are array operations, which threads can share.
BYTES_WORTH_PROCESSES = 24_000_000
# Inputs of the first stage that reach a part only through its own stories' rows.
BY_STORY = ("corrections", "handles", "raw")


class Pool(Protocol):
    def __call__(self, *, threads: bool) -> AbstractContextManager[Executor]: ...


@dataclass(frozen=True)
class Draft:
    """The version that a stage is to write into `folder`."""

    spec: Spec
    folder: Path
    inputs: Mapping[str, Artifact]
    earlier: Artifact | None
    pool: Pool
    log: Callable[[str], None]

    def build(
        self,
        keys: Mapping[str, Any],
        build: Callable[[list[str]], list[Any]],
        covering: Collection[str] = (),
    ) -> dict[str, Any]:
        """Build the changed parts. `keys` stand for the artifacts and the inputs in `covering`.

        All else in the spec joins every key, so nothing that a version hashes can be left out.
        """
        covered = {*self.inputs, *covering}
        common = {name: value for name, value in self.spec.inputs.items() if name not in covered}
        recipe = replace(self.spec, inputs=common).version

        def checked(names: list[str]) -> list[Any]:
            self.log(f"Building {len(names)} of the {len(keys)} parts.")
            for artifact in self.inputs.values():
                require_whole(artifact, names)
            return build(names)

        keys = {name: [recipe, key] for name, key in keys.items()}
        return build_parts(self.folder, self.earlier, keys, checked)

    def run(
        self, task: Callable[[Path], Any], parts: Sequence[Path], *, threads: bool = True
    ) -> list[Any]:
        with self.pool(threads=threads) as pool:
            return partitions.run_parts(pool, task, parts, self.spec.kind)


def filter_sentences(
    draft: Draft,
    raw: Snapshot,
    key: bytes,
    corrections: Sequence[Correction],
    handles: Sequence[str],
) -> Outcome:
    """Each input that is `BY_STORY` becomes a further column of the raw stories."""
    settings = CorpusSettings(**draft.spec.settings)
    stories = with_handles(raw.stories().collect(), raw, handles)
    id_in_release = released_id(stories, key)
    splits.rename_stories(raw.home, id_in_release)
    private = would_be_masked({each.typed for each in corrections} - {""}, handles)
    usable = [each for each in corrections if each.typed not in private]
    stories = with_corrections(stories, usable, id_in_release)
    rows = dict(
        stories.select("story_id", pl.struct(pl.all()).struct.json_encode().alias("row")).rows()
    )
    plan = partitions.plan_parts(raw.story_digests)
    # With the secret in them, keys that reach a release cannot confirm a guess at a handle.
    keys = {
        name: keyed_digest(
            key, "part", digest([part["digest"].to_list(), [rows[s] for s in part["story_id"]]])
        )
        for name, part in plan.items()
    }

    def build(names: list[str]) -> list[Any]:
        changed = {name: plan[name] for name in names}
        size = sum(part["size"].sum() for part in changed.values())
        with TemporaryDirectory(dir=draft.folder) as scratch:
            spilled = partitions.spill(stories, raw, changed, Path(scratch))
            task = partial(filter_part, folder=draft.folder, key=key, settings=settings)
            return draft.run(task, spilled, threads=size < BYTES_WORTH_PROCESSES)

    counts = partitions.total(draft.build(keys, build, BY_STORY).values())
    applied = {each.key for each in corrections if counts.pop(f"applied_{each.key}", 0)}
    warnings = [
        f"Correction {number} in corrections.toml {_why_unused(each, private)}."
        for number, each in enumerate(corrections, 1)
        if each.key not in applied
    ]
    dropped = {
        name.removeprefix("dropped_"): counts.pop(name)
        for name in sorted(counts)
        if name.startswith("dropped_")
    }
    read = {"stories": stories.height, "posts": int(raw.story_digests["posts"].sum())}
    found = {name: counts[name] for name in read}
    balance = audit.check_balance(
        read | {"sentences": counts["sentences"]},
        found | {"sentences": counts["kept_sentences"] + sum(dropped.values())},
    )
    details = {"dropped": dropped, "warnings": warnings, "terms": raw.terms}
    pseudonyms = audit.check_pseudonyms(counts.pop("shown_authors", 0))
    return Outcome(dict(counts), details, [balance, pseudonyms])


def _why_unused(correction: Correction, private: Collection[str]) -> str:
    if correction.typed in private:
        return "is left out: its name holds a member's handle or contact details"
    ids = (correction.story, correction.character, correction.merge_into, correction.post)
    story, *named = filter(None, ids)
    if not all(":" in id_ for id_ in (story, *named)):
        return "is left out: in that file, each id starts with its source, as `rpg show` prints it"
    return f"no longer applies: {story} has no {' or no '.join(named)}"


def normalize_tokens(draft: Draft) -> Outcome:
    filtered, min_tokens = draft.inputs["filtered_sentences"], draft.spec.settings["min_tokens"]

    def build(names: list[str]) -> list[Any]:
        task = partial(normalize_part, folder=draft.folder, min_tokens=min_tokens)
        results = draft.run(task, [filtered.path / name for name in names])
        return [{"counts": counts, "actions": actions} for counts, actions in results]

    parts = draft.build(part_keys(filtered), build)
    counts = partitions.total(part["counts"] for part in parts.values())
    found = {"sentences": counts["kept_sentences"] + counts["dropped_sentences"]}
    balance = audit.check_balance({"sentences": filtered.counts["sentences"]}, found)
    return Outcome(dict(counts), {}, [balance])


def _split_part(
    normalized: Path, assigned: pl.DataFrame, folder: Path, index: Path, similarity: float
) -> dict[str, Any]:
    dealt = assigned.filter(part=normalized.name).drop("part")
    training = dealt.filter(split="train")
    texts = partitions.read(normalized, "texts").join(
        training, on="story_id", how="semi", maintain_order="left"
    )
    form = load_normal_form(
        normalized, partitions.scan(normalized, "sentences").select("length").collect()
    )
    tables = {
        "splits": dealt,
        "copies": copies.find_copies(texts, index, similarity),
        "repeats": pl.DataFrame({"sentence": np.flatnonzero(copies.repeats_held_out(form, index))}),
    }
    for name, rows in tables.items():
        partitions.write(folder / normalized.name, name, rows)
    copied = {
        f"copied_{kind}s": tables["copies"].filter(kind=kind).height
        for kind in ("action", "description")
    }
    return {"counts": copied, "digest": digest([rows.write_csv() for rows in tables.values()])}


def split_stories(draft: Draft, assigned: Mapping[str, str], home: Home) -> Outcome:
    """Store each story's split, and which training text repeats held-out text."""
    normalized = draft.inputs["normalized_tokens"]
    stories = {name: part["actions"] for name, part in part_results(normalized).items()}
    table = pl.DataFrame(
        [(name, story, assigned.get(story)) for name in stories for story in stories[name]],
        dict.fromkeys(("part", "story_id", "split"), pl.String),
        orient="row",
    )
    texts = pl.concat([partitions.scan(normalized.path / name, "texts") for name in stories])
    outline = texts.select("story_id", "post_id", "character_id", "kind", "whole").collect()
    held_out = pl.col("story_id").is_in(
        table.filter(pl.col("split") != "train")["story_id"].implode()
    )
    searched = digest(outline.filter(held_out).write_csv())
    keys = {
        name: [key, [assigned.get(story) for story in stories[name]], searched]
        for name, key in part_keys(normalized).items()
    }

    def build(names: list[str]) -> list[Any]:
        with TemporaryDirectory(dir=draft.folder) as scratch:
            copies.write_index(texts.filter(held_out).collect(engine="streaming"), Path(scratch))
            task = partial(
                _split_part,
                assigned=table,
                folder=draft.folder,
                index=Path(scratch),
                similarity=draft.spec.settings["copy_similarity"],
            )
            return draft.run(task, [normalized.path / name for name in names])

    parts = draft.build(keys, build, {"split_ledger"})
    ledger = splits.read_ledger(splits.ledger_file(home))
    check = audit.check_dealt(outline, [draft.folder / name for name in parts], ledger)
    if check.passed:
        splits.write_ledger(home, ledger | dict(assigned))
    counts = {f"{split}_stories": table.filter(split=split).height for split in SPLITS}
    return Outcome(counts | partitions.total(p["counts"] for p in parts.values()), {}, [check])


def write_release(draft: Draft, handles: Sequence[str]) -> Outcome:
    filtered, normalized, dealt = (
        draft.inputs[name] for name in ("filtered_sentences", "normalized_tokens", "splits")
    )
    if not filtered.counts["posts"] and draft.earlier and draft.earlier.counts["posts"]:
        raise InputError(
            f"The home holds no posts any more, so release {draft.earlier.version} stays current. "
            "Restore its raw/ folder, or crawl or import again."
        )
    folder, spec = draft.folder, draft.spec
    # The verdicts count, and not their key, which any change in dev or test would change.
    read, written, verdicts = part_keys(filtered), part_keys(normalized), part_results(dealt)
    keys = {name: [read[name], written[name], verdicts[name]["digest"]] for name in read}
    search, reused = LeakSearch(handles), set(keys)

    def build(names: list[str]) -> list[Any]:
        reused.difference_update(names)
        sources = release.Sources(filtered.path, normalized.path, dealt.path)
        task = partial(release.write_part, sources=sources, folder=folder, leaks=search)
        return draft.run(task, [filtered.path / name for name in names])

    parts = draft.build(keys, build, covering=["handles"]).values()
    release.write_empty_tables(folder)
    leaks = [part["leaks"] for part in parts]
    if draft.earlier and draft.earlier.spec.inputs.get("handles") != spec.inputs["handles"]:
        # A part that is reused was searched only for the handles that were known then.
        leaks += (search.count_in_part(folder, name) for name in sorted(reused))
    describe(
        folder,
        version=spec.version,
        settings=spec.settings,
        rules=spec.rule_version,
        terms=filtered.details.get("terms"),
    )

    funnel = audit.funnel(folder, filtered.counts)
    checks = [
        audit.check_schema(folder),
        audit.check_unique_ids(folder),
        audit.check_rows_accounted_for(folder, funnel),
        audit.check_disjoint_splits(folder),
        audit.check_no_leak(partitions.total(leaks)),
    ]
    stories = release.story_counts([part["stories"] for part in parts])
    totals = stories.drop("split", "story_posts", "story_words", "sheet_words").sum()
    counts = {"stories": stories.height, **totals.row(0, named=True)}
    counts |= {f"{split}_stories": stories.filter(split=split).height for split in SPLITS}
    told = (int(stories[name].sum()) for name in ("story_posts", "story_words", "action_tokens"))
    details = {
        "warnings": filtered.details["warnings"]
        + why_so_little(*told, dropped=funnel["sentences"]["dropped"]),
        "funnel": funnel,
        "statistics": audit.statistics(stories),
        "splits": audit.count_by_split(stories),
        "reasons": {str(reason): text for reason, text in EXPLANATIONS.items()},
    }
    return Outcome(counts, details, checks)
