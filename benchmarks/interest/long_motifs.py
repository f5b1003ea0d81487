"""Is a motif that is planted 20 to 200 posts apart in a real game among its five best pairs?

python -m benchmarks.interest.long_motifs
"""

import random

import numpy as np

from benchmarks.interest.games import Game, held_out
from benchmarks.interest.motifs import MOTIFS
from benchmarks.interest.statistics import interval, print_row
from modeling.interest.records import Record
from modeling.interest.scoring import Scorer

APART = (20, 200)
LONGEST = 500  # posts; longer games would take most of the time
REPEATS = 2


def plant(game: Game, motif: list[str], rng: random.Random) -> Game:
    """Each half becomes the first line of a post."""
    apart = rng.randint(APART[0], min(APART[1], len(game) - 1))
    first, posts = rng.randrange(len(game) - apart), list(game)
    for place, half in zip((first, first + apart), motif, strict=True):
        posts[place] = f"{half}\n{posts[place]}"
    return posts


def place_of(motif: list[str], record: Record) -> float:
    found = [[pair["setup"]["text"], pair["payoff"]["text"]] for pair in record["pairs"]]
    return found.index(motif) + 1 if motif in found else np.inf


def main() -> None:
    rng = random.Random(0)
    games = [game[:LONGEST] for source in ("forum", "chat") for game in held_out(source)]
    games = [game for game in games if len(game) > APART[0]] * REPEATS
    short = MOTIFS["test"]
    kinds = {
        "short, with a shared keyword": short[: len(short) // 2],
        "short, with none": short[len(short) // 2 :],
        "longer": MOTIFS["detailed"],
    }
    print_row("motifs", "the best pair", "among the best five")
    for name, motifs in kinds.items():
        chosen = [motifs[number % len(motifs)] for number in range(len(games))]
        records = Scorer().score(plant(*case, rng) for case in zip(games, chosen, strict=True))
        places = np.array(list(map(place_of, chosen, records)))
        cases = np.arange(len(games)) % len(motifs)
        print_row(name, *(interval(np.mean, cases, places <= best) for best in (1, 5)))


if __name__ == "__main__":
    main()
