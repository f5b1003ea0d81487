"""A comparison's figures in words: what each says, what it rests on, or why there is none."""

from collections.abc import Mapping
from typing import Any

from modeling.comparison.settings import FOLD
from modeling.lm.evaluation.notes import MIN_RESAMPLED_STORIES

Figures = Mapping[str, Any]

NO_ITEMS = (
    "The tasks need a story in which two characters have both a sheet and actions, and {where} "
    "has none."
)
NOT_PREDICTED = "The file has no predictions for {task}."
_NO_INTERVAL = f"An interval takes {MIN_RESAMPLED_STORIES} stories."
CONDITIONS = {"other_sheet": "another's sheet", "no_sheet": "no sheet"}
_VERDICTS = {
    "helps": "the right sheet helps",
    "harms": "the right sheet harms",
    "may be chance": "the difference may be chance",
}


def next_post_note(found: Figures) -> str:
    said = [
        f"With the right sheet, it takes {found['bits_per_byte']:.3f} bits a byte for "
        f"{_among(found, 'post')}."
    ]
    for key, condition in CONDITIONS.items():
        if against := found[key]:
            gain = f"{abs(against['gain']):.2%} {'fewer' if against['gain'] >= 0 else 'more'}"
            said.append(f"It takes {gain} bits than with {condition}.")
            if against["low"] is not None:
                said.append(
                    f"The 95% interval of that gain is {against['low']:.2%} to "
                    f"{against['high']:.2%}, so {_VERDICTS[against['verdict']]}."
                )
    if found["low"] is None:
        said.append(f"These are too few stories to tell whether the sheet helps. {_NO_INTERVAL}")
    return " ".join(said)


def who_acted_note(found: Figures) -> str:
    said = (
        f"It chooses the right sheet for {found['accuracy']:.1%} of {_among(found, 'character')} "
        f"(TF-IDF {found['tfidf']:.1%}, chance {found['chance']:.1%})."
    )
    if found["low"] is None:
        return f"{said} These are too few stories to tell whether it beats chance. {_NO_INTERVAL}"
    verdict = "that may be chance"
    if not found["low"] <= found["chance"] <= found["high"]:
        verdict = f"it does {'better' if found['low'] > found['chance'] else 'worse'} than chance"
    return f"{said} The 95% interval is {found['low']:.1%} to {found['high']:.1%}, so {verdict}."


def stories_note(by_split: Mapping[str, int], *, test_is_small: bool, model_a_fold: bool) -> str:
    """Which of the stories a model may have been trained on."""
    if model_a_fold:
        return (
            "Each story was scored by the model of its fold. That is fair only if each model was "
            "trained without the stories of its fold."
        )
    if not by_split["train"]:
        return ""
    why = "The test split has too few sheets, so all stories were scored. " * test_is_small
    return (
        f"{why}The train split holds {by_split['train']:,} of these {sum(by_split.values()):,}. "
        "A model that was trained or fine-tuned on this corpus has seen them, and its figures "
        "here are too good. For such a model, use --split test, or train one for each fold and "
        f"put {FOLD} in the name."
    )


def model_note(counts: Mapping[str, int], texts: int) -> str:
    """`counts` are the sums of the texts' scores."""
    said = []
    if counts["is_cut"]:
        said.append(
            f"{counts['is_cut']:,} of the {texts:,} texts did not fit the model's context "
            "with their prompts, so it saw less of the sheet, or none."
        )
    if counts["unknown"]:
        said.append(
            f"Its tokenizer does not know {counts['unknown']:,} of {counts['tokens']:,} tokens. "
            "It pays nothing to spell those, so its bits a byte are too low."
        )
    return " ".join(said)


def _among(found: Figures, noun: str) -> str:
    items, stories = found["items"], found["stories"]
    return (
        f"{items:,} {noun}{'s' * (items != 1)} in {stories:,} "
        f"{'story' if stories == 1 else 'stories'}"
    )
