"""The names of characters whose writers never use them, from what the other writers call them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import polars as pl

# Others answer a post within this many of their own.
ANSWER_POSTS = 2
MIN_ANSWERS = 2
# The most that a character's own writer uses its name, as a share of all uses.
OWN_USES = 0.15
# People do say their own names, so a use in narration counts as this many more.
NARRATED_USE = 4
# A word that follows "the" or "a" this often is no one's name: "the Seer", "a Wookiee".
COMMON_SHARE = 0.2
# The most that others make it the subject beside speech, as a share of its deeds and addresses.
SPOKEN_FOR = 0.3
# A wrong name is worse than none, so the best must beat the next by this factor.
MARGIN = 1.3


def _answered(voices: Sequence[int]) -> list[set[int]]:
    """For each post, the other writers of the few posts before it."""
    return [
        set(voices[max(index - ANSWER_POSTS, 0) : index]) - {voice}
        for index, voice in enumerate(voices)
    ]


def names_by_address(
    uses: pl.DataFrame, voice_of_row: Mapping[int, int], nameless: set[int], taken: set[str]
) -> dict[int, str]:
    """A name for each `nameless` voice that has one in a story's `uses`, outside the `taken` words.

    It is the name that they introduce themselves by, or else one that others use mostly in answer
    to them, and that they neither narrate nor call anyone by.
    """
    answered = dict(zip(voice_of_row, _answered(list(voice_of_row.values())), strict=True))
    uses = uses.filter(
        ~pl.col("word").is_in(list(taken)), pl.col("common").mean().over("word") < COMMON_SHARE
    )
    people = uses.group_by("word", maintain_order=True).agg(
        pl.col("name").str.extract(r"^(\S+)").first(),
        pl.col("addressed", "acts", "subject", "speaks").sum(),
        rows=pl.col("row").unique(),
        users=pl.col("voice").filter(~pl.col("introduced")),
        narrators=pl.col("voice").filter("narrated"),
        introducers=pl.col("voice").filter("introduced"),
    )
    chances = Counter(voice for voices in answered.values() for voice in voices)
    scores: dict[tuple[int, str], float] = defaultdict(float)
    for person in people.iter_rows(named=True):
        name, rows, users = person["name"], person["rows"], person["users"]
        answers = Counter(voice for row in rows for voice in answered[row])
        # Whoever is given lines by another writer is that writer's figure.
        is_played = person["addressed"] + person["acts"] > 0
        is_played &= person["speaks"] <= SPOKEN_FOR * (person["subject"] + person["addressed"])
        for voice in nameless:
            own_uses = users.count(voice) + NARRATED_USE * person["narrators"].count(voice)
            if own_uses > OWN_USES * len(users):
                continue
            if is_played and answers[voice] >= MIN_ANSWERS:
                by_chance = len(rows) * chances[voice] / len(answered)
                called = person["addressed"] * answers[voice] / len(rows)
                scores[voice, name] = answers[voice] - by_chance / 2 + called
            if voice in person["introducers"]:
                scores[voice, name] += len(answered)

    named: dict[int, str] = {}
    judged: set[int] = set()
    for voice, name in sorted(scores, key=lambda pair: -scores[pair]):
        if voice in judged or name in named.values():
            continue
        judged.add(voice)
        free = {other for _, other in scores} - {name, *named.values()}
        rivals = (scores.get((voice, other), 0) for other in free)
        if scores[voice, name] >= MARGIN * max(rivals, default=0):
            named[voice] = name
    return named
