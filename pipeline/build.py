"""Bring assets up to date, from a command or from Python."""

from collections.abc import Mapping, Sequence
from typing import Any

from pipeline.privacy.forget import finish_pending
from pipeline.request import Built, Request
from pipeline.settings import Overrides, load_settings
from pipeline.steps.graph import SOURCES, STEPS, with_upstream
from pipeline.steps.staleness import survey
from warehouse.errors import InputError
from warehouse.home import Home


def build(
    home: Home,
    targets: Sequence[str],
    overrides: Overrides | None = None,
    config: Mapping[str, Mapping[str, Any]] | None = None,
    *,
    keep_flags: bool = False,
) -> Built:
    """Materialise what is stale of the assets `targets` and of the steps that they need.

    `overrides` is {section: {setting: value}}, and `config` is {asset: its own run config}. With
    `keep_flags`, the targets too keep the flags that they last had. The result holds any errors.
    """
    if unknown := [name for name in targets if name not in (*SOURCES, *STEPS)]:
        raise InputError(f"There is no asset {unknown[0]}. They are: {[*SOURCES, *STEPS]}")
    request = Request(home, overrides or {}, () if keep_flags else targets)
    load_settings(home, request.overrides)
    finish_pending(home)
    built, steps = Built(), with_upstream(targets)
    sources = [name for name in SOURCES if name in targets]
    if not sources:
        if any(set(step.needs) & set(SOURCES) for step in steps) and not any(home.raw.glob("*")):
            raise InputError(
                f"There are no posts in {home.root} yet. Run `rpg import FILE` or "
                "`rpg crawl --contact EMAIL`, or name another home with --home."
            )
        for name, standing in survey(request, steps).items():
            if standing.state == "fresh" and standing.artifact:
                built.artifacts[name] = standing.artifact
                request.done(request.job(standing.step))
    pending = [step for step in steps if step.name not in built.artifacts]
    for step in pending:
        step.prepare(request.job(step))
    if selection := sources + [step.name for step in pending]:
        from pipeline.defs.launch import launch

        launch(request, selection, config or {}, built)
    return built
