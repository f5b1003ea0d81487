"""The flags that each current artifact was built with.

After `rpg train --minutes 5` the models are not stale for want of that flag, and a later command
that has to retrain them uses it again. Editing the same table of rpg.toml ends this.
"""

from typing import Any

from pipeline.settings import Overrides, given_only, load_settings
from pipeline.steps.base import Job, Step
from warehouse.files import read_json, write_json
from warehouse.home import Home


def remember(job: Job, overrides: Overrides) -> None:
    lasting = load_settings(job.home).model_dump(mode="json")
    section, kind = job.step.section, job.step.kind(job.settings)
    own = given_only(overrides).get(section, {})
    with job.home.lock("flags", quiet=True):
        entries = _entries(job.home)
        entry = {"section": section, "lasting": lasting.get(section), "flags": own}
        if entries.pop(kind, None) != entry:
            write_json(job.home.state / "flags.json", entries | {kind: entry})


def recalled(step: Step, home: Home, overrides: Overrides) -> Overrides:
    """`overrides` on top of the step's last flags or, if it was never built, its siblings' last."""
    kind = step.kind(load_settings(home, overrides))
    lasting = load_settings(home).model_dump(mode="json").get(step.section)
    entries = _entries(home)
    for entry in [entries[kind]] if kind in entries else reversed(entries.values()):
        if entry["section"] != step.section or entry["lasting"] != lasting or not entry["flags"]:
            continue
        merged = entry["flags"] | given_only(overrides).get(step.section, {})
        combined = {**overrides, step.section: merged}
        if step.kind(load_settings(home, combined)) == kind:
            return combined
    return overrides


def _entries(home: Home) -> dict[str, Any]:
    return dict(read_json(home.state / "flags.json", {}))
