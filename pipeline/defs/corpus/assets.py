"""The assets from raw posts to a corpus release."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from pipeline.corpus.reasons import EXPLANATIONS, RULES_VERSION
from pipeline.defs.graph import stored
from pipeline.defs.metadata import Results, check_specs
from pipeline.defs.resources import Warehouse
from pipeline.plans import corpus as plans
from warehouse.artifacts import Artifact

WELL_FORMED = {
    "schema": "Every file has its table's schema.",
    "unique_ids": "No id is missing or repeated.",
}
ROWS_ACCOUNTED_FOR = {"rows_accounted_for": "Kept plus dropped equals read."}
PSEUDONYMS = {"no_leaked_handle": "Every author is a pseudonym."}
NO_LEAKED_HANDLE = {"no_leaked_handle": "No known handle or contact detail is left in plain form."}
DISJOINT_SPLITS = {"disjoint_splits": "Each story is in one split, and no held-out sheet in train."}


@dg.asset(
    group_name="corpus",
    deps=["forum_posts", "imported_posts"],
    code_version=str(RULES_VERSION),
    check_specs=check_specs("filtered_sentences", ROWS_ACCOUNTED_FOR | PSEUDONYMS),
    metadata=stored(
        plans.filtered_sentences,
        settings=["corpus.action_rule", "corpus.pronouns", "corpus.personality_words"],
        command="rpg build",
    ),
)
def filtered_sentences(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """Anonymised posts, their characters and segments, and every sentence with its
    verdict: kept for a character, or dropped for a named reason."""
    yield from warehouse.publish(context, _show_dropped)


@dg.asset(
    group_name="corpus",
    deps=[filtered_sentences],
    code_version=str(RULES_VERSION),
    check_specs=check_specs("normalized_tokens", ROWS_ACCOUNTED_FOR),
    metadata=stored(plans.normalized_tokens, settings=["corpus.min_tokens"], command="rpg build"),
)
def normalized_tokens(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """Every sentence in lower case without punctuation, with ENT for the character, NAME for
    other names and NUM for numbers. Texts that are too short are dropped."""
    yield from warehouse.publish(context)


@dg.asset(
    group_name="corpus",
    deps=[normalized_tokens],
    code_version=str(RULES_VERSION),
    check_specs=check_specs("splits", DISJOINT_SPLITS),
    metadata=stored(
        plans.splits,
        settings=["corpus.copy_similarity", "corpus.dev_share", "corpus.test_share"],
        command="rpg build",
    ),
)
def splits(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """Each story's split, which the home's ledger keeps until a new deal is asked for, and
    the training texts that are dropped as copies of dev or test texts."""
    yield from warehouse.publish(context)


@dg.asset(
    group_name="corpus",
    deps=[filtered_sentences, normalized_tokens, splits],
    code_version=str(RULES_VERSION),
    check_specs=check_specs(
        "corpus", WELL_FORMED | ROWS_ACCOUNTED_FOR | DISJOINT_SPLITS | NO_LEAKED_HANDLE
    ),
    metadata=stored(plans.corpus, command="rpg build"),
)
def corpus(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """The release: stories, posts, characters, descriptions and actions as Parquet, with the
    reason for everything dropped, a dataset card and Croissant metadata."""
    yield from warehouse.publish(context, _show_release)


def _show_dropped(artifact: Artifact) -> Mapping[str, Any]:
    return {"Dropped sentences": _reason_rows(artifact.details["dropped"])}


def _show_release(artifact: Artifact) -> Mapping[str, Any]:
    from warehouse.releases.schemas import TABLES

    details = artifact.details
    warnings = [{"warning": warning} for warning in details.get("warnings", ())]
    return {
        **({"Warnings": warnings} if warnings else {}),
        "Beside the paper": details["statistics"],
        "Splits": [{"split": split, **sizes} for split, sizes in details["splits"].items()],
        **{
            f"Dropped {level}": _reason_rows(counts["dropped"])
            for level, counts in details["funnel"].items()
        },
        **{f"Columns of {name}": table.schema for name, table in TABLES.items()},
        "Dataset card": artifact.path / "README.md",
    }


def _reason_rows(dropped: Mapping[str, int | float]) -> list[dict[str, Any]]:
    explanations = {str(reason): text for reason, text in EXPLANATIONS.items()}
    return [
        {"reason": reason, "dropped": n, "meaning": explanations[reason]}
        for reason, n in dropped.items()
    ]
