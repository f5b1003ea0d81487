"""Do `score` and `foreshadowing` follow the length of real games, or of stretches of them?

python -m benchmarks.interest.length
"""

import random

import numpy as np

from benchmarks.interest.games import held_out, real_games
from benchmarks.interest.statistics import interval, print_row, spearman
from modeling.interest.records import Record
from modeling.interest.scoring import Scorer

SIZES = (12, 25, 50, 100, 200, 300)  # posts
REPEATS = 2
NEAR_CAP = 0.0005


def report(label: str, groups: list[int], records: list[Record]) -> None:
    words = [record["words"] for record in records]
    figures = ([record[name] for record in records] for name in ("score", "foreshadowing"))
    print_row(label, len(records), *(interval(spearman, groups, words, f) for f in figures))


def main() -> None:
    rng, scorer, whole = random.Random(0), Scorer(), []
    print_row("Spearman with words", "texts", "score", "foreshadowing")
    for source in ("forum", "chat"):
        long = [game for game in held_out(source) if len(game) >= max(SIZES)]
        cases = [
            (number, game[(start := rng.randrange(len(game) - size + 1)) : start + size])
            for number, game in enumerate(long)
            for size in SIZES * REPEATS
        ]
        records = scorer.score(posts for _, posts in cases)
        report(f"{source}, stretches", [number for number, _ in cases], records)
        records = scorer.score(real_games(source).values())
        report(f"{source}, whole games", list(range(len(records))), records)
        whole += records
    report("all whole games", list(range(len(whole))), whole)
    for name in whole[0]["parts"]:
        parts = np.array([record["parts"][name] for record in whole])
        shares = (parts == parts.max()).mean(), (parts >= parts.max() - NEAR_CAP).mean()
        print(f"{name}: {shares[0]:.0%} of games at its highest, {shares[1]:.0%} within {NEAR_CAP}")
    spreads = [np.std([s["score"] for s in r["scenes"]]) for r in whole if r["scene_count"] > 4]
    print(f"Deviation of score among games {np.std([r['score'] for r in whole]):.3f},", end=" ")
    print(f"and among one game's scenes {np.median(spreads):.3f}")


if __name__ == "__main__":
    main()
