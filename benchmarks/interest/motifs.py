"""Can foreshadowing tell a motif planted far apart from one planted together, or from two?

python -m benchmarks.interest.motifs
"""

import random
import tomllib
from pathlib import Path

import polars as pl

from benchmarks.interest.rated import human_stories
from benchmarks.interest.statistics import auc, interval, print_row
from modeling.interest.scoring import Scorer

MOTIFS: dict[str, list[list[str]]] = tomllib.loads(
    Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
)


def planted(stories: list[list[str]], motifs: list[list[str]], each: int) -> pl.DataFrame:
    """Every story with `each` motifs, three ways, and the figures of each result."""
    rng = random.Random(0)
    cases = []
    for number, story in enumerate(stories):
        for index in rng.sample(range(len(motifs)), each):
            setup, payoff = motifs[index]
            other = rng.choice([motif for motif in motifs if motif[0] != setup])[1]
            early, late = (int(len(story) * rng.uniform(*s)) for s in ((0.05, 0.3), (0.7, 0.95)))
            either = rng.choice([early, late])
            ways = {
                "distant": [*story[:early], setup, *story[early:late], payoff, *story[late:]],
                "unrelated": [*story[:early], setup, *story[early:late], other, *story[late:]],
                "adjacent": [*story[:either], setup, payoff, *story[either:]],
            }
            cases += [
                {"story": number, "motif": index, "way": way, "text": " ".join(sentences)}
                for way, sentences in ways.items()
            ]
    rows = []
    for case, record in zip(cases, Scorer().score(str(c["text"]) for c in cases), strict=True):
        named = [(record[end] or {}).get("text", "") for end in ("setup", "payoff")]
        halves = motifs[int(str(case["motif"]))]
        rows.append(
            case
            | {name: record[name] for name in ("foreshadowing", "paper_foreshadowing", "words")}
            | {"named": all(half in text for half, text in zip(halves, named, strict=True))}
        )
    return pl.DataFrame(rows)


def _auc(cases: pl.DataFrame, measure: str) -> str:
    return interval(auc, cases["story"], cases[measure], cases["way"] == "distant")


def main() -> None:
    print_row("AUC of distant against", "both", "adjacent", "unrelated")
    for name, motifs in MOTIFS.items():
        cases = planted(human_stories(), motifs, each=8)
        against = [
            cases,
            *(cases.filter(pl.col("way") != way) for way in ("unrelated", "adjacent")),
        ]
        for measure in ("foreshadowing", "paper_foreshadowing", "words"):
            print_row(f"{name}: {measure}", *(_auc(some, measure) for some in against))
        shares = pl.col("motif") < len(motifs) // 2
        kinds = {} if name == "detailed" else {"share a keyword": shares, "share none": ~shares}
        for label, chosen in kinds.items():
            cells = (_auc(some.filter(chosen), "foreshadowing") for some in against)
            print_row(f"{name}: motifs that {label}", *cells)
        named = cases.filter(way="distant")["named"].to_numpy().mean()
        print(f"{name}: both planted sentences are named in {named:.0%} of the distant cases")


if __name__ == "__main__":
    main()
