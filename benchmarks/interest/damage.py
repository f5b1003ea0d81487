"""Each proxy against text damaged in its own way, and `score` against ways to cheat it.

python -m benchmarks.interest.damage
"""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl

from benchmarks.common import shared
from benchmarks.interest.errors import tokenised, with_errors
from benchmarks.interest.rated import human_stories, split
from benchmarks.interest.statistics import auc, interval, print_row
from modeling.interest.measures.temporal_ordering import EVENTS, VERB, EventOrder, events
from modeling.interest.prose.stories import read
from modeling.interest.scoring import Scorer, batches
from modeling.vectors.english import english

Item = TypeVar("Item")
Story = list[str]
Events = list[list[str]]
Damage = Callable[[Story, random.Random], Story]


def errors(story: Story, rng: random.Random, rate: float = 0.05) -> Story:
    sentences = tokenised(story)
    return [" ".join(with_errors(tokens, rate, rng)[0]) for tokens in sentences]


def shuffled(story: Sequence[Item], rng: random.Random) -> list[Item]:
    return rng.sample(story, len(story))


def stuttering(story: Story, rng: random.Random) -> Story:
    """A third of the sentences give way to the one before."""
    result = story[:1]
    for sentence in story[1:]:
        result.append(result[-1] if rng.random() < 1 / 3 else sentence)
    return result


def swapped(story: Sequence[Item], _: random.Random) -> list[Item]:
    """Each two neighbours change places."""
    return [story[min(n ^ 1, len(story) - 1)] for n in range(len(story))]


def word_salad(story: Story, rng: random.Random) -> Story:
    return [" ".join(shuffled(sentence.split(), rng)) for sentence in story]


def rare_words(story: Story, rng: random.Random) -> Story:
    words = english().lexicon[2000:20_000].drop_nulls("noun")["word"].to_list()
    return [" ".join(rng.sample(words, len(s.split()))).capitalize() + "." for s in story]


def _figures(stories: Sequence[Story], name: str) -> list[float]:
    return [record[name] or 0.0 for record in Scorer().score("\n".join(s) for s in stories)]


def _events(stories: Sequence[Story]) -> list[Events]:
    texts = [["\n".join(story)] for story in stories]
    parts = batches([len(text) for (text,) in texts])
    batch = (read(texts[part]) for part in parts)
    return [story for some in batch for story in events(some, some.story, some.count).to_list()]


def _with_verbs(story: Events, damage: Damage, rng: random.Random) -> Events:
    """Only the verbs move."""
    verbs = iter(damage([term for event in story for term in event if term.startswith(VERB)], rng))
    return [[next(verbs) if term.startswith(VERB) else term for term in event] for event in story]


def _separation(whole: Sequence[float], damaged: Sequence[float]) -> str:
    count = len(whole)
    intact = np.arange(2 * count) < count
    return interval(auc, np.arange(2 * count) % count, [*whole, *damaged], intact)


def _damaged(stories: Sequence[Story], damage: Damage) -> list[Story]:
    rng = random.Random(0)
    return [damage(story, rng) for story in stories]


def text_proxies(stories: list[Story]) -> None:
    damages: dict[str, tuple[str, Damage]] = {
        "an error in 5% of the words": ("grammaticality", errors),
        "an error in 2% of the words": ("grammaticality", lambda s, rng: errors(s, rng, 0.02)),
        "a third of the sentences repeat the last": ("productivity", stuttering),
        "sentences shuffled": ("contextuality", shuffled),
    }
    for label, (proxy, damage) in damages.items():
        both = stories, _damaged(stories, damage)
        cells = (_separation(*(_figures(s, name) for s in both)) for name in (proxy, "words"))
        print_row(proxy, label, *cells)


def ordering(path: Path, human: list[Story]) -> None:
    """Learned from four fifths of the corpus's stories, and tried on the rest."""
    posts = pl.read_parquet(path).filter(tab="ic").sort("story_id", "position")
    held = pl.col("story_id") % 5 == 0
    training = posts.filter(~held).group_by("story_id", maintain_order=True).agg("text")
    order = EventOrder.learn(pl.Series(_events(training["text"].to_list()), dtype=EVENTS))
    games = (
        posts.filter(held)
        .group_by("story_id", maintain_order=True)
        .agg(pl.col("text").str.join("\n"))
    )
    rng = random.Random(0)
    for label, stories in (("held-out games", split(games["text"]).to_list()), ("HANNA", human)):
        whole = _events(stories)
        damaged: dict[str, Sequence[Events]] = {
            "neighbouring sentences swapped": [swapped(story, rng) for story in whole],
            "sentences reversed": [story[::-1] for story in whole],
            "sentences shuffled": [shuffled(story, rng) for story in whole],
            "neighbouring verbs swapped": [_with_verbs(story, swapped, rng) for story in whole],
        }
        for how, changed in damaged.items():
            figures = (
                np.nan_to_num(order.agreements(pl.Series(told, dtype=EVENTS))).tolist()
                for told in (whole, changed)
            )
            print_row("temporal_ordering", f"{label}: {how}", _separation(*figures), 0.5)


def cheats(stories: list[Story]) -> None:
    everything = [sentence for story in stories for sentence in story]
    ways: dict[str, Damage] = {
        "told twice": lambda story, _: story * 2,
        "padded with one sentence": lambda story, _: story + ["And then it went on."] * len(story),
        "words shuffled in each sentence": word_salad,
        "random rare words": rare_words,
        "sentences shuffled": shuffled,
        "as many sentences drawn from all stories": lambda s, rng: rng.sample(everything, len(s)),
        "doubled with sentences of other stories": lambda s, rng: (
            s + rng.sample(everything, len(s))
        ),
    }
    whole = np.array(_figures(stories, "score"))
    print_row(f"score, {whole.mean():.2f} on average", "mean after", "share that falls")
    for label, damage in ways.items():
        after = np.array(_figures(_damaged(stories, damage), "score"))
        falls = interval(np.mean, np.arange(len(after)), after < whole)
        print_row(label, f"{after.mean():.2f}", falls)


def main() -> None:
    stories = human_stories()
    print_row("proxy", "damage", "AUC", "word count's AUC")
    text_proxies(stories)
    ordering(shared() / "data" / "wookieepedia" / "posts.parquet", stories)
    print()
    cheats(stories)


if __name__ == "__main__":
    main()
