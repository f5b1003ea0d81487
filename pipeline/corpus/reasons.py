"""The rule version, the default filter words, and every reason for dropping something.

The rules that keep or drop a sentence are `reading/actions.py` and `reading/descriptions.py`.
"""

from enum import StrEnum
from typing import Literal

# Part of every corpus version: raise it when a rule, a word list or the lexicon changes.
RULES_VERSION = 5

ActionRule = Literal["paper", "subject"]

MIN_TOKENS = 5
PRONOUNS = ("he", "she")
# The paper names the first six and ends its list with "etc."
PERSONALITY_WORDS = (
    *("personality", "skill", "specialize", "ability", "profile", "talent"),
    *("specialty", "trait", "temperament", "strength", "weakness"),
)


class Reason(StrEnum):
    """Why a story, post or sentence gave no tokens."""

    QUOTED = "quoted"
    OUT_OF_CHARACTER = "out_of_character"
    NOT_A_SHEET = "not_a_sheet"
    BLANK_TEMPLATE = "blank_template"
    REPEATED_SHEET = "repeated_sheet"
    TOO_MANY_SHEETS = "too_many_sheets"
    NO_CHARACTER = "no_character"
    SPEECH = "speech"
    THOUGHT = "thought"
    NARRATION = "narration"
    NO_LEADING_NAME = "no_leading_name"
    OTHER_CHARACTER = "other_character"
    AMBIGUOUS_NAME = "ambiguous_name"
    HEADING = "heading"
    NOT_ABOUT_CHARACTER = "not_about_character"
    STAT_LINE = "stat_line"
    NO_SENTENCE_KEPT = "no_sentence_kept"
    TOO_SHORT = "too_short"
    HELD_OUT_COPY = "held_out_copy"
    NO_POSTS = "no_posts"
    NO_SHEETS = "no_sheets"
    NO_ACTIONS = "no_actions"


EXPLANATIONS = {
    Reason.QUOTED: "quoted from another post",
    Reason.OUT_OF_CHARACTER: "out-of-character talk, dice or a header",
    Reason.NOT_A_SHEET: "on the character tab or beside a sheet, but no sheet",
    Reason.BLANK_TEMPLATE: "a sheet's form with no name filled in",
    Reason.REPEATED_SHEET: "another post has this character's sheet",
    Reason.TOO_MANY_SHEETS: "the writer has hundreds of sheets in this story",
    Reason.NO_CHARACTER: "the writer plays no character, as a game master may not",
    Reason.SPEECH: "spoken by a character",
    Reason.THOUGHT: "thought by a character",
    Reason.NARRATION: "its subject is not one of the writer's characters",
    Reason.NO_LEADING_NAME: "does not start with the character's name",
    Reason.OTHER_CHARACTER: "starts with the name of another player's character",
    Reason.AMBIGUOUS_NAME: "starts with a name that two of the player's characters share",
    Reason.HEADING: "a name alone, or a name used as a label",
    Reason.NOT_ABOUT_CHARACTER: "has no name, pronoun or personality word",
    Reason.STAT_LINE: "a sheet's figures and lists, which describe nobody",
    Reason.NO_SENTENCE_KEPT: "no sentence passed the filter",
    Reason.TOO_SHORT: "the filtered text has too few tokens",
    Reason.HELD_OUT_COPY: "a training text that copies a dev or test text",
    Reason.NO_POSTS: "the story has no visible post",
    Reason.NO_SHEETS: "the story has no character, in its sheets or its play",
    Reason.NO_ACTIONS: "no action survived the filters",
}
