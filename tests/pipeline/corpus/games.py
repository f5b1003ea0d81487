"""Small games for tests. All text here is model-written."""

import random

import polars as pl

from benchmarks.corpus.building import build_release, import_posts, table

COLUMNS = ["story_id", "tab", "author", "text"]
WORDS = [a + b for a in "bcdfghjklmnprstvw" for b in ("ane", "ill", "ock", "ump", "est", "ing")]


def sheet(name, about="She is quiet and keeps her own counsel."):
    return f"Name: {name}\nAge: 24\nGender: Female\nPersonality: {about}"


def babble(seed, words=30):
    return " ".join(random.Random(seed).choices(WORDS, k=words))


def game(number, about=None, action=None):
    return [
        (number, "char", "ann", sheet("Ana", about or f"She {babble(f'sheet {number}')}.")),
        (number, "ic", "ann", action or f"Ana {babble(f'action {number}')}."),
    ]


def frame(rows):
    posts = pl.DataFrame(rows, COLUMNS, orient="row")
    return posts.with_columns(
        position=pl.int_range(pl.len()).over("story_id", "tab"),
        post_id=pl.format(
            "{}{}{}", "story_id", "tab", pl.int_range(pl.len()).over("story_id", "tab")
        ),
    )


def release_of(home, rows, **settings):
    import_posts(home, rows if isinstance(rows, pl.DataFrame) else frame(rows))
    return build_release(home, **settings)


def actions_by_name(release):
    """Each character's action sentences, in order."""
    actions = table(release, "actions").join(
        table(release, "characters"), on="character_id", maintain_order="left"
    )
    found = {}
    for name, sentences in actions.select("name", "tokens").rows():
        found.setdefault(name, []).extend(map(" ".join, sentences))
    return found


def splits_of(release):
    return dict(table(release, "stories").select("story_id", "split").rows())
