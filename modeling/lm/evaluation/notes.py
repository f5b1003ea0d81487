"""An evaluation's figures in words: what each rests on, or why it cannot be had."""

from collections.abc import Mapping
from typing import Any

from modeling.lm.recipes import TEXT_NAMES, Text

MIN_RESAMPLED_STORIES = 5  # fewer give an interval that is far too narrow
FEW_TOKENS = 2_000  # ten sheets
FEW_MATCHES = 30  # an accuracy from fewer is uncertain by about 20 points
SIDE_NAMES: dict[Text, str] = {"action": "a sheet", "char": "actions"}
NO_SHEET_MODELS = (
    "The training stories have too few sheets, so char-lm and char-lms are not trained."
)


def _counted(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def perplexity_rows(figures: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The table: for each kind of text, its baselines and then its models."""
    rows = []
    for text, baselines in figures["baselines"].items():
        for name, found in baselines.items():
            rows.append({"model": f"{text} {name.replace('_', '-')}", "train": None, **found})
        rows += [{"model": m, **figures["perplexity"][m]} for m in (f"{text}-lm", f"{text}-lms")]
    return rows


def perplexity_note(text: Text, tokens: Mapping[str, int], unk_rate: float | None) -> str:
    """`tokens` counts what is scored in dev and in test."""
    said = []
    for split, count in tokens.items():
        if not count:
            said.append(f"The {split} stories have no {TEXT_NAMES[text]} to score.")
        elif count < FEW_TOKENS:
            said.append(
                f"The {split} stories have only {count:,} tokens of {TEXT_NAMES[text]}, so that "
                "perplexity is rough."
            )
    if unk_rate is not None:
        said.append(f"<unk> is {unk_rate:.1%} of the test tokens of {TEXT_NAMES[text]}.")
    return " ".join(said)


def gain_note(text: Text, gain: Mapping[str, Any], table: Mapping[str, Any]) -> str:
    stories = _counted(gain["stories"], "test story", "test stories")
    seeds = ("seed " if gain["seeds"] == 1 else "seeds ") + ", ".join(map(str, gain["seed_values"]))
    said = [
        f"On {_counted(gain['characters'], 'character', 'characters')} with {SIDE_NAMES[text]} in "
        f"{stories}, {text}-lms has a perplexity of {gain['conditioned']:.2f} and "
        f"{gain['control_name']}, the same network without side information, has "
        f"{gain['control']:.2f} ({seeds}). That is {abs(gain['gain']):.1%} "
        f"{'lower' if gain['gain'] >= 0 else 'higher'}."
    ]
    if gain["low"] is None:
        said.append(
            f"{stories} cannot tell whether it is chance; that takes {MIN_RESAMPLED_STORIES}."
        )
    else:
        verdict = "it helps" if gain["low"] > 0 else "it harms" if gain["high"] < 0 else None
        said.append(
            f"The 95% interval of the gain is {gain['low']:.1%} to {gain['high']:.1%}, so "
            f"{verdict or 'it may be chance'}."
        )
    shown = (table[f"{text}-lms"]["test"], table[f"{text}-lm"]["test"])
    compared = (gain["conditioned"], gain["control"])
    if any(f"{a:.2f}" != f"{b:.2f}" for a, b in zip(shown, compared, strict=True)):
        said.append("The table differs, since it shows the current models on all test characters.")
    return " ".join(said)


def matching_note(matching: Mapping[str, Any]) -> str:
    if matching["accuracy"] is None:
        return (
            "No test story has two characters with both a sheet and actions, so matching cannot "
            "be measured."
        )
    few = " So few characters give only a rough figure." * (matching["characters"] < FEW_MATCHES)
    return (
        f"Among {matching['characters']:,} characters in "
        f"{_counted(matching['stories'], 'test story', 'test stories')}, actions find their sheet "
        f"{matching['accuracy']:.1%} of the time (TF-IDF {matching['tfidf']:.1%}, chance "
        f"{matching['chance']:.1%}), sheets their actions {matching['reverse_accuracy']:.1%}, and "
        f"pairing one to one gets {matching['joint_accuracy']:.1%} right.{few}"
    )
