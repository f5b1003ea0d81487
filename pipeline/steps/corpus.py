"""The four steps from raw posts to a corpus release."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipeline.corpus.rules import EXPLANATIONS, RULES_VERSION
from pipeline.corpus.stages import splits
from pipeline.steps.base import Job, Step
from warehouse.artifacts import Artifact, Check, Outcome, Spec, digest
from warehouse.files import read_json

WELL_FORMED = {
    "schema": "Every file has its table's schema.",
    "unique_ids": "No id is missing or repeated.",
}
ROWS_ACCOUNTED_FOR = {"rows_accounted_for": "Kept plus dropped equals read."}
NO_LEAKED_HANDLE = {"no_leaked_handle": "No handle, e-mail address or phone number is left."}
DISJOINT_SPLITS = {"disjoint_splits": "Each story is in exactly one split."}
# Reading sheets holds the interpreter's lock, so the first step wants processes, unless starting
# them takes longer than the work. The other steps are array operations, which threads can share.
PARTS_WORTH_PROCESSES = 4


def _balance(read: Mapping[str, int | float], found: Mapping[str, int | float]) -> Check:
    told = "; ".join(f"{read[name]:,} {name} read, {found[name]:,} accounted for" for name in read)
    return Check("rows_accounted_for", read == found, told)


def _settings(job: Job, *names: str) -> dict[str, Any]:
    return job.settings.corpus.model_dump(mode="json", include=set(names))


def _reason_rows(dropped: Mapping[str, int | float]) -> list[dict[str, Any]]:
    explanations = {str(reason): text for reason, text in EXPLANATIONS.items()}
    return [
        {"reason": reason, "dropped": n, "meaning": explanations[reason]}
        for reason, n in dropped.items()
    ]


class CorpusStep(Step):
    group = "corpus"
    section = "corpus"
    command = "rpg build"
    rule_version = RULES_VERSION


class FilteredSentences(CorpusStep):
    name = "filtered_sentences"
    description = (
        "Anonymised posts, the characters found in their sheets, and every sentence with its "
        "verdict: kept for a character, or dropped for a named reason."
    )
    needs = ("forum_posts", "imported_posts")
    checks = ROWS_ACCOUNTED_FOR | NO_LEAKED_HANDLE

    def plan(self, job: Job) -> Spec:
        from pipeline.privacy import masking
        from warehouse.members.secret import key_id, pseudonym_key

        settings = _settings(job, "pronouns", "personality_words")
        key = key_id(pseudonym_key(job.home))
        return job.spec(
            settings,
            raw=job.raw.fingerprint(),
            pseudonym_key=key,
            privacy_rules=str(masking.RULES_VERSION),
        )

    def build(self, job: Job, folder: Path) -> Outcome:
        from pipeline.corpus.stages import audit, partitions
        from pipeline.corpus.stages.drivers import filter_sentences
        from warehouse.members.secret import pseudonym_key

        stories, posts = job.raw.stories(), job.raw.posts()
        plan = partitions.assign_parts(stories, posts, partitions.PART_BYTES)
        parts = max(plan["part"].n_unique(), 1)
        read = {"stories": plan.height, "posts": int(plan["posts"].sum())}
        job.log(
            f"Filtering {read['posts']:,} posts of {read['stories']:,} stories in {parts} parts."
        )
        with job.pool(threads=parts < PARTS_WORTH_PROCESSES) as pool:
            key = pseudonym_key(job.home)
            counts = filter_sentences(
                stories, posts, plan, folder, key=key, settings=job.settings.corpus, pool=pool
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

    def display(self, artifact: Artifact) -> Mapping[str, Any]:
        return {"Dropped sentences": _reason_rows(artifact.details["dropped"])}


class NormalizedTokens(CorpusStep):
    name = "normalized_tokens"
    description = (
        "Every sentence in lower case without punctuation, with ENT for the character, NAME for "
        "other names and NUM for numbers. Texts that are too short are dropped."
    )
    needs = ("filtered_sentences",)
    checks = ROWS_ACCOUNTED_FOR

    def plan(self, job: Job) -> Spec:
        return job.spec(_settings(job, "min_tokens"))

    def build(self, job: Job, folder: Path) -> Outcome:
        from pipeline.corpus.stages.drivers import normalize_tokens

        filtered = job.input("filtered_sentences")
        with job.pool(threads=True) as pool:
            counts = normalize_tokens(
                filtered.path, folder, min_tokens=job.settings.corpus.min_tokens, pool=pool
            )
        found = {"sentences": counts["kept_sentences"] + counts["dropped_sentences"]}
        checks = [_balance({"sentences": filtered.counts["sentences"]}, found)]
        return Outcome(dict(counts), {}, checks)


class Splits(CorpusStep):
    name = "splits"
    description = (
        "Each story's split, in the paper's proportions and fixed for good by the home's ledger, "
        "and the training texts that are dropped as copies of dev or test texts."
    )
    needs = ("normalized_tokens",)
    checks = DISJOINT_SPLITS

    def plan(self, job: Job) -> Spec:
        # What the ledger will say of these stories, so that writing it changes no version.
        return job.spec(_settings(job, "copy_similarity"), split_ledger=digest(self._assign(job)))

    def build(self, job: Job, folder: Path) -> Outcome:
        import polars as pl

        from pipeline.corpus.stages.copies import find_copies
        from pipeline.corpus.stages.release import SPLITS_FILE

        normalized = job.input("normalized_tokens")
        assigned = self._assign(job)
        splits.write_ledger(self._ledger(job), splits.read_ledger(self._ledger(job)) | assigned)
        table = pl.DataFrame(
            list(assigned.items()), {"story_id": pl.String, "split": pl.String}, orient="row"
        )
        table.write_parquet(folder / SPLITS_FILE)
        held_out = table.filter(pl.col("split") != "train")["story_id"]
        with job.pool(threads=True) as pool:
            similarity = job.settings.corpus.copy_similarity
            copies = find_copies(
                normalized.path, held_out, folder, similarity=similarity, pool=pool
            )
        counts = {f"{split}_stories": table.filter(split=split).height for split in splits.SPLITS}
        stories = len(read_json(normalized.path / splits.STORIES_FILE))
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

    def _ledger(self, job: Job) -> Path:
        return job.home.state / "splits.json"

    def _assign(self, job: Job) -> dict[str, str]:
        stories = read_json(job.input("normalized_tokens").path / splits.STORIES_FILE)
        return splits.assign_splits(stories, splits.read_ledger(self._ledger(job)))


class Corpus(CorpusStep):
    name = "corpus"
    description = (
        "The release: stories, posts, characters, descriptions and actions as Parquet, with the "
        "reason for everything dropped, a dataset card and Croissant metadata."
    )
    needs = ("filtered_sentences", "normalized_tokens", "splits")
    checks = WELL_FORMED | ROWS_ACCOUNTED_FOR | DISJOINT_SPLITS | NO_LEAKED_HANDLE

    def plan(self, job: Job) -> Spec:
        # A release outlives the steps before it, so its manifest states their settings too.
        upstream = [job.input(name).spec.settings for name in self.needs]
        return job.spec({name: value for settings in upstream for name, value in settings.items()})

    def build(self, job: Job, folder: Path) -> Outcome:
        from pipeline.corpus.stages import audit
        from pipeline.corpus.stages.release import Sources, write_release
        from warehouse.releases.card import describe

        filtered = job.input("filtered_sentences")
        with job.pool(threads=True) as pool:
            written = write_release(
                Sources(*(job.input(name).path for name in self.needs)), folder, pool=pool
            )
        funnel = audit.funnel(folder, filtered.counts)
        checks = [
            audit.check_schema(folder),
            audit.check_unique_ids(folder),
            audit.check_rows_accounted_for(folder, funnel),
            audit.check_disjoint_splits(folder),
            audit.check_no_leak(written.leaks),
        ]
        spec = self.plan(job)
        describe(folder, version=spec.version, settings=spec.settings, rules=RULES_VERSION)
        stories = written.stories
        totals = stories.drop(
            "story_id", "split", "story_posts", "story_words", "sheet_words"
        ).sum()
        counts = {"stories": stories.height, **totals.row(0, named=True)}
        counts |= {
            f"{split}_stories": stories.filter(split=split).height for split in splits.SPLITS
        }
        details = {
            "funnel": funnel,
            "statistics": audit.statistics(stories),
            "splits": audit.split_sizes(stories),
            "reasons": {str(reason): text for reason, text in EXPLANATIONS.items()},
        }
        return Outcome(counts, details, checks)

    def display(self, artifact: Artifact) -> Mapping[str, Any]:
        from warehouse.releases.schemas import TABLES

        details = artifact.details
        return {
            "Beside the paper": details["statistics"],
            "Splits": [{"split": split, **sizes} for split, sizes in details["splits"].items()],
            **{
                f"Dropped {level}": _reason_rows(counts["dropped"])
                for level, counts in details["funnel"].items()
            },
            **{f"Columns of {name}": table.schema for name, table in TABLES.items()},
            "Dataset card": artifact.path / "README.md",
        }


STEPS = [FilteredSentences(), NormalizedTokens(), Splits(), Corpus()]
