"""The characters of a story that can be told apart: those with both a sheet and actions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from modeling.lm.data.texts import Codes, Passage, Texts, grouped, joined_by_character

# Pairs grow with the square of a lineup. The paper's largest cast has 24.
MAX_LINEUP = 40


@dataclass(frozen=True)
class Lineup:
    """The actions of some characters, and the sheets that they may belong to."""

    actions: Sequence[Codes]
    sheets: Sequence[Codes]


def lineups_of(texts: Texts, split: str) -> list[Lineup]:
    """Each story with several characters, its actions and sheets in the same order."""
    return _lineups(texts.sides("char"), texts.split("char", split))


def unfiltered_lineups(texts: Texts) -> list[Lineup]:
    return _lineups(joined_by_character(texts.unfiltered["action"]), texts.unfiltered["char"])


def _lineups(actions: Mapping[str, Codes], sheets: Sequence[Passage]) -> list[Lineup]:
    acting = {p.character_id: p for p in sheets if p.character_id and p.character_id in actions}
    stories = grouped(acting.values(), lambda p: p.story_id).values()
    groups = (
        s[start : start + MAX_LINEUP] for s in stories for start in range(0, len(s), MAX_LINEUP)
    )
    return [
        Lineup([actions[p.character_id] for p in group], [p.codes for p in group])
        for group in groups
        if len(group) > 1
    ]
