"""Several results side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

from modeling.comparison.notes import CONDITIONS

Result = Mapping[str, Any]


def column(result: Result) -> dict[str, str]:
    """One result's figures for a reader, each with its 95% interval where it has one."""
    posts, lineups = result["next_post"], result["who_acted"]
    against = {name: posts[key] or {} for key, name in CONDITIONS.items()}
    by_split = result["stories_by_split"].items()
    return {
        "Stories": ", ".join(f"{count:,} {split}" for split, count in by_split if count),
        "Posts": f"{posts['items']:,}",
        "Bits a byte, right sheet": _estimate(posts, "bits_per_byte", ".3f"),
        **{
            f"Bits a byte, {name}": _figure(found.get("bits_per_byte"), ".3f")
            for name, found in against.items()
        },
        **{f"Gain over {name}": _estimate(found, "gain", ".2%") for name, found in against.items()},
        **matching_cells(lineups, lineups["items"]),
        "Release": result["release"],
    }


def matching_cells(found: Result, characters: int) -> dict[str, str]:
    """For `who_acted`, or for the `matching` of our own models."""
    return {
        "Characters": f"{characters:,}",
        "Who acted": _estimate(found, "accuracy", ".1%"),
        "Who acted, TF-IDF": _figure(found["tfidf"], ".1%"),
        "Who acted, chance": _figure(found["chance"], ".1%"),
    }


def side_by_side(results: Sequence[Result]) -> list[dict[str, str]]:
    """A row for each figure, and a column for each result."""
    columns = {result["name"]: column(result) for result in results}
    figures = next(iter(columns.values()), {})
    return [{"": it} | {name: cells[it] for name, cells in columns.items()} for it in figures]


def flat(result: Result) -> dict[str, Any]:
    """One result as a row of plain numbers, for a spreadsheet."""
    posts, lineups = result["next_post"], result["who_acted"]
    row = {key: result[key] for key in ("name", "release", "split")}
    row["train_stories"] = result["stories_by_split"]["train"]
    for key in ("items", "stories", "bits_per_byte", "low", "high"):
        row[f"next_post_{key}"] = posts[key]
    for condition in CONDITIONS:
        for key in ("bits_per_byte", "gain"):
            row[f"{condition}_{key}"] = (posts[condition] or {}).get(key)
        for key in ("low", "high"):
            row[f"{condition}_gain_{key}"] = (posts[condition] or {}).get(key)
    for key in ("items", "stories", "accuracy", "low", "high", "tfidf", "chance"):
        row[f"who_acted_{key}"] = lineups[key]
    return row


def sentences(result: Result) -> list[str]:
    """What the result says, and then what to beware of."""
    said = dict.fromkeys(result[task]["note"] for task in ("next_post", "who_acted"))
    return [*said, *result["caveats"]]


def _estimate(found: Result, key: str, form: str) -> str:
    value = _figure(found.get(key), form)
    if found.get("low") is None:
        return value
    return f"{value} ({found['low']:{form}} to {found['high']:{form}})"


def _figure(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)
