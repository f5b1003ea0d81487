"""The order in which each network reads a corpus.

A document is read from a blank state. The paper's action models read a story line and its sheet
models one sheet, with side information beside each turn. The pointer network reads one character:
first its other text, then its own turns.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from modeling.lm.data.selection import most_alike
from modeling.lm.data.texts import NO_WORDS, Codes, Passage, Texts, first_words, grouped
from modeling.lm.recipes import OTHER, Recipe, Task

# What a turn is, for the network: text to predict or side information, filtered or not.
TARGET, CONTEXT, UNFILTERED = 0, 1, 2
ROLES = 4


@dataclass(frozen=True, slots=True)
class Turn:
    codes: Codes
    role: int = TARGET
    side: Codes = field(default_factory=lambda: NO_WORDS)
    passage: Passage | None = None


Document = list[Turn]


def lay_out(
    task: Task, recipe: Recipe, passages: Sequence[Passage], sides: Mapping[str, Codes], limit: int
) -> list[Document]:
    """Documents holding the first `limit` words of each passage."""

    def side(passage: Passage) -> Codes:
        found = sides.get(passage.character_id, NO_WORDS) if task.conditioned else NO_WORDS
        return first_words(found, recipe.h)

    def turn(passage: Passage) -> Turn:
        return Turn(first_words(passage.codes, limit), TARGET, side(passage), passage)

    if recipe.network == "paper":
        by_story = task.text == "action"
        groups = grouped(passages, lambda p: p.story_id if by_story else p.character_id)
        return [[*map(turn, group)] for group in groups.values()]
    return [
        [Turn(side(group[0]), CONTEXT), *map(turn, group)]
        for group in grouped(passages, lambda p: p.character_id).values()
    ]


def training_documents(task: Task, recipe: Recipe, texts: Texts) -> list[Document]:
    passages, sides = texts.split(task.text, "train"), texts.sides(task.text)
    if recipe.network == "paper":
        return lay_out(task, recipe, passages, sides, recipe.g)
    paired = lay_out(replace(task, conditioned=True), recipe, passages, sides, recipe.g)
    return paired if task.conditioned else _unpaired(paired)


def pretraining_documents(task: Task, texts: Texts, share: float = 1) -> list[Document]:
    """Each character's unfiltered text, or the `share` of it that is most like the filtered.

    Posts of no character form one document a story.
    """
    documents: dict[str, Document] = {}
    for text, role in ((OTHER[task.text], CONTEXT), (task.text, TARGET)):
        for passage in most_alike(texts.unfiltered[text], texts.split(text, "train"), share):
            owner = passage.character_id or f"{passage.story_id} {text}"
            document = documents.setdefault(owner, [])
            has_side = role == TARGET and document and document[0].role & CONTEXT
            side = document[0].codes if has_side else NO_WORDS
            document.append(Turn(passage.codes, role | UNFILTERED, side))
    paired = list(documents.values())
    return paired if task.conditioned else _unpaired(paired)


def _unpaired(documents: Sequence[Document]) -> list[Document]:
    """A control learns from all the same text, but never sees which sheet goes with which acts."""
    return [
        [turn for turn in document if turn.role & CONTEXT == part]
        for document in documents
        for part in (CONTEXT, TARGET)
    ]
