"""The kinds of segment."""

from enum import IntEnum, auto


class SegmentKind(IntEnum):
    NARRATION = 0
    ACTION = auto()
    SPEECH = auto()
    THOUGHT = auto()
    OOC = auto()
    QUOTE = auto()
