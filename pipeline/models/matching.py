"""Ranking a user's sheets for each of their actions, or the reverse."""

from pathlib import Path
from typing import Any

from modeling.lm import load
from pipeline.models.trained import find_trained, require_trained
from pipeline.models.user_texts import read_entries
from warehouse.home import Home


def match_files(
    home: Home,
    sheets: Path,
    actions: Path,
    recipe: str | None = None,
    *,
    reverse: bool = False,
    one_to_one: bool = False,
) -> list[dict[str, Any]]:
    """For each action, or with `reverse` each sheet, the other texts from likeliest to least."""
    stored = [require_trained(home, model, recipe) for model in ("action-lms", "char-lms")]
    stored_matcher = find_trained(home, "matcher", recipe)
    cast, acts = read_entries(sheets, "char"), read_entries(actions, "action")

    # Only now, so that a mistake above does not wait for PyTorch to load.
    from modeling.lm.matching.matcher import Matcher
    from modeling.lm.matching.pairing import Matching

    action_model, sheet_model = (load(artifact.path) for artifact in stored)
    matcher = Matcher.load(stored_matcher.path) if stored_matcher else None
    shares = Matching(action_model, sheet_model, matcher).probabilities(
        [act.tokens for act in acts],
        [sheet.tokens for sheet in cast],
        reverse=reverse,
        one_to_one=one_to_one,
    )
    asked, offered = (cast, acts) if reverse else (acts, cast)
    question, answer = ("sheet", "action") if reverse else ("action", "sheet")
    results = []
    for number, (entry, row) in enumerate(zip(asked, shares, strict=True), 1):
        ranking = [
            {answer: int(n) + 1, "name": offered[n].label, "probability": float(row[n])}
            for n in (-row).argsort(kind="stable")
        ]
        best = ranking[0]["name"]
        results.append({question: number, "name": entry.label, "best": best, "ranking": ranking})
    return results
