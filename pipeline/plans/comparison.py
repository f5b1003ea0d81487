"""The table of other people's models. Each one's result is an artifact of its own.

The table keeps the results that it had, so no flag needs to last: `rpg run` scores no model again
unless rpg.toml names it.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from modeling.comparison.settings import FOLD
from modeling.comparison.sources import ModelSource, find_model
from pipeline.versioning.plan import Build, Hashed, Plan
from pipeline.versioning.planner import Inputs
from warehouse.artifacts import Artifact, Outcome, Spec, Store, checksum, digest
from warehouse.errors import InputError, RpgError
from warehouse.releases.layout import RELEASE_KIND

_RESULT = "compared-"


def comparison(inputs: Inputs) -> Plan:
    settings = inputs.settings.compare
    results = {} if settings.clear else _earlier_results(Store(inputs.home))
    if settings.model or settings.predictions:
        spec, make = _asked_for(inputs)
        results[spec.kind] = Hashed(spec.version, (spec, make))
    return inputs.plan(_gather, {}, **results)


def _earlier_results(store: Store) -> dict[str, Hashed]:
    table, found = store.earlier("comparison"), {}
    for kind, version in table.spec.inputs.items() if table else ():
        with suppress(RpgError):  # A damaged result drops out.
            if kind.startswith(_RESULT) and (result := store.get(kind, version)):
                found[kind] = Hashed(version, result)
    return found


def _asked_for(inputs: Inputs) -> tuple[Spec, Callable[[Build], Outcome]]:
    settings, release = inputs.settings.compare, inputs.artifacts[RELEASE_KIND]
    if not (release.path / "who_acted.parquet").exists():
        raise InputError(
            f"Release {release.version} is from before there were tasks. `rpg build` makes one "
            "that has them; if this one is pinned, run `rpg unpin` too."
        )
    scored: Path | dict[int, ModelSource]
    if settings.predictions:
        scored = inputs.home.root / Path(settings.predictions).expanduser()
        if not scored.is_file():
            raise InputError(f"There is no file of predictions at {scored}.")
        source = {"predictions": checksum(scored)[:16]}
    else:
        scored = _models(settings.model, inputs.home.root, release)
        source = {"model": " ".join(model.identity for model in dict.fromkeys(scored.values()))}
    readable = re.sub(r"[^a-z0-9]+", "-", settings.label.lower())[:40].strip("-")
    spec = Spec(
        f"{_RESULT}{readable}-{digest(settings.label)[:6]}",
        int(inputs.node.code_version or 1),
        {RELEASE_KIND: release.version, **source},
        {"name": settings.label, "split": settings.split, "limit": settings.limit},
    )
    return spec, partial(_score, scored)


def _models(name: str, base: Path, release: Artifact) -> dict[int, ModelSource]:
    """The model for each fold that has a story."""
    from warehouse.releases.reading import Release

    folds = Release(release).scan("who_acted").select("fold").unique().collect()["fold"]
    # With no story, a mistake in the name should still show.
    names = {fold: name.replace(FOLD, str(fold)) for fold in sorted(folds) or [0]}
    found = {each: find_model(each, base) for each in dict.fromkeys(names.values())}
    return {fold: found[each] for fold, each in names.items()}


def _score(scored: Path | Mapping[int, ModelSource], build: Build) -> Outcome:
    from modeling.comparison.scoring import score
    from warehouse.releases.reading import Release

    return score(
        Release(build.artifacts[RELEASE_KIND]),
        scored,
        build.folder,
        split=build.settings["split"],
        limit=build.settings["limit"],
        device=build.device,
        checkpoint=build.work / f"{digest(build.spec.rule_version)}.jsonl",
        log=build.log,
    )


def _gather(build: Build) -> Outcome:
    results: list[dict[str, Any]] = []
    for _, source in sorted(build.content.items()):
        result = source if isinstance(source, Artifact) else build.publish_beside(*source)
        origin = {"release": result.spec.inputs[RELEASE_KIND], "kind": result.kind}
        name = result.spec.settings["name"]
        results.append({"name": name, **result.details, **origin, "version": result.version})
    return Outcome({"results": len(results)}, {"results": results})
