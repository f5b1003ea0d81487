"""The asset that parses the characters' actions."""

from modeling.vectors.spacy_model import RELEASE
from pipeline.versioning.plan import Build, Hashed, Plan
from pipeline.versioning.planner import Inputs
from warehouse.artifacts import Outcome, digest


def events(inputs: Inputs) -> Plan:
    return inputs.plan(_parse, english=Hashed(RELEASE))


def _parse(build: Build) -> Outcome:
    from pipeline.events.building import build_events

    release = build.artifacts["corpus"]
    # Names are found by the corpus's rules, so a change to those parses everything again.
    rules = digest([build.spec.rule_version, release.spec.rule_version, RELEASE])
    return build_events(
        release,
        build.folder,
        rules,
        build.store.earlier(build.spec.kind),
        lambda is_small: build.pool(threads=is_small),
        build.log,
    )
