"""The four assets from raw posts to a corpus release."""

from dataclasses import replace
from typing import TYPE_CHECKING

from pipeline import privacy
from pipeline.corpus.corrections import read_corrections
from pipeline.corpus.stages.splits import planned_splits
from pipeline.versioning.plan import Build, Hashed, Plan
from pipeline.versioning.planner import Inputs
from warehouse.artifacts import Outcome, digest
from warehouse.members.secret import key_id, keyed_digest, pseudonym_key

if TYPE_CHECKING:
    from pipeline.corpus.stages.drivers import Draft


def filtered_sentences(inputs: Inputs) -> Plan:
    key = pseudonym_key(inputs.home)
    corrections = read_corrections(inputs.home)
    return inputs.plan(
        _filter,
        pseudonym_key=Hashed(key_id(key), key),
        corrections=Hashed(digest([each.key for each in corrections]), corrections),
        handles=_handles(inputs),
        privacy_rules=Hashed(str(privacy.RULES_VERSION)),
    )


def normalized_tokens(inputs: Inputs) -> Plan:
    return inputs.plan(_normalize)


def splits(inputs: Inputs) -> Plan:
    home, normalized = inputs.home, inputs.artifacts["normalized_tokens"]
    assigned = planned_splits(home, normalized, inputs.settings.corpus)
    return inputs.plan(_split, split_ledger=Hashed(digest(assigned), (assigned, home)))


def corpus(inputs: Inputs) -> Plan:
    # A release outlives the stages before it, so its manifest states their settings too.
    upstream = [artifact.spec.settings for artifact in inputs.artifacts.values()]
    settings = {name: value for stage in upstream for name, value in stage.items()}
    plan = inputs.plan(_release, settings | inputs.declared_settings(), handles=_handles(inputs))
    # Each goes before what it was built from, so that a kill leaves none without its input.
    return replace(plan, intermediates=("splits", "normalized_tokens", "filtered_sentences"))


def _handles(inputs: Inputs) -> Hashed:
    """Those that the first stage masks, and that the release is searched for."""
    from pipeline.privacy.known_handles import known_handles
    from warehouse.raw import snapshot

    key, handles = pseudonym_key(inputs.home), known_handles(snapshot(inputs.home))
    # Keyed, since a release repeats it, and a guess at a list of handles could be tested.
    return Hashed(keyed_digest(key, "handles", digest(handles))[:16], handles)


def _draft(build: Build) -> "Draft":
    from pipeline.corpus.stages.drivers import Draft

    earlier = build.store.earlier(build.spec.kind)
    return Draft(build.spec, build.folder, build.artifacts, earlier, build.pool, build.log)


def _filter(build: Build) -> Outcome:
    from pipeline.corpus.stages.drivers import filter_sentences

    content = (build.content[name] for name in ("raw", "pseudonym_key", "corrections", "handles"))
    return filter_sentences(_draft(build), *content)


def _normalize(build: Build) -> Outcome:
    from pipeline.corpus.stages.drivers import normalize_tokens

    return normalize_tokens(_draft(build))


def _split(build: Build) -> Outcome:
    from pipeline.corpus.stages.drivers import split_stories

    return split_stories(_draft(build), *build.content["split_ledger"])


def _release(build: Build) -> Outcome:
    from pipeline.corpus.stages.drivers import write_release

    return write_release(_draft(build), build.content["handles"])
