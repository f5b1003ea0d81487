"""Are scenes cut where stretches from distant parts of one game were spliced together?

python -m benchmarks.interest.scenes
"""

import random

from benchmarks.interest.games import Game, held_out
from benchmarks.interest.statistics import print_row
from modeling.interest.scoring import Scorer

STRETCHES = 6
POSTS = (6, 30)  # in a stretch


def spliced(game: Game, rng: random.Random) -> tuple[Game, list[int]]:
    """Stretches, no two neighbours of which were near each other, and their borders."""
    share = len(game) // STRETCHES
    posts: Game = []
    borders = []
    for place in [*range(0, STRETCHES, 2), *range(1, STRETCHES, 2)]:
        size = rng.randint(*POSTS)
        start = place * share + rng.randrange(share - size + 1)
        borders.append(len(posts))
        posts += game[start : start + size]
    return posts, borders[1:]


def f1(found: list[list[int]], true: list[list[int]], tolerance: int) -> float:
    """Borders lie far enough apart that a cut counts for one at most."""
    hits = sum(
        any(abs(cut - border) <= tolerance for cut in cuts)
        for cuts, borders in zip(found, true, strict=True)
        for border in borders
    )
    return 2 * hits / sum(map(len, found + true))


def border_scores(games: list[Game], repeats: int) -> dict[str, list[float]]:
    """F1, exact and within a post, of our cuts and of equal ones that are told how many to make."""
    rng = random.Random(0)
    long = [game for game in games if len(game) >= STRETCHES * POSTS[1]]
    cases = [spliced(game, rng) for game in long for _ in range(repeats)]
    records = Scorer().score(posts for posts, _ in cases)
    found = {
        "scenes": [[scene["first_post"] - 1 for scene in story["scenes"][1:]] for story in records],
        "equal cuts": [
            [round(len(posts) * n / STRETCHES) for n in range(1, STRETCHES)] for posts, _ in cases
        ],
    }
    true = [borders for _, borders in cases]
    return {name: [f1(cuts, true, posts) for posts in (0, 1)] for name, cuts in found.items()}


def main() -> None:
    print_row("F1", "exact", "within a post")
    for source in ("forum", "chat"):
        for name, scores in border_scores(held_out(source), repeats=4).items():
            print_row(f"{source}: {name}", *(f"{score:.2f}" for score in scores))


if __name__ == "__main__":
    main()
