"""The asset that parses the characters' actions."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from pipeline.defs.graph import stored
from pipeline.defs.metadata import Results, check_specs
from pipeline.defs.resources import Warehouse
from pipeline.plans import events as plans
from warehouse.artifacts import Artifact

EVENTS_IN_ACTIONS = {"events_in_actions": "Each event lies in an action segment of its character."}


@dg.asset(
    group_name="events",
    deps=["corpus"],
    code_version="1",
    # Parsing is slow and nothing reads its result, so in any run it comes after all else.
    op_tags={"dagster/priority": "-1"},
    check_specs=check_specs("events", EVENTS_IN_ACTIONS),
    metadata=stored(plans.events, command="rpg events"),
)
def events(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """One row a verb of a character, with its object and its target, from spaCy's parser; who
    addresses, names and acts on whom; and each character's distinctive verbs. Only stories that
    changed are parsed again."""
    yield from warehouse.publish(context, _show_events)


def _show_events(artifact: Artifact) -> Mapping[str, Any]:
    from pipeline.events.tables import TABLES

    return {"columns": TABLES["events"].schema}
