"""Precision, recall and F1 over sets."""

from collections.abc import Hashable, Set


def f1(found: Set[Hashable], truth: Set[Hashable]) -> dict[str, float]:
    right = len(found & truth)
    return {
        "precision": right / max(len(found), 1),
        "recall": right / max(len(truth), 1),
        "F1": 2 * right / max(len(found) + len(truth), 1),
    }


def report(title: str, rows: dict[str, dict[str, float]]) -> None:
    print(f"\n{title}")
    for name, scores in rows.items():
        print(f"  {name:<34}" + "  ".join(f"{key} {value:.3f}" for key, value in scores.items()))
