"""One story of a release, with its segments, each sentence's verdict and its replaced spans."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pipeline.corpus.reading.batch import NOBODY, Reading
from pipeline.corpus.reasons import EXPLANATIONS, Reason
from warehouse.errors import InputError
from warehouse.releases.by_story import StoryTables
from warehouse.releases.ids import full_id
from warehouse.text.sentences import cut_sentences, offsets
from warehouse.text.tokens import integers, owner

_TAB_ORDER = {"char": 0, "ic": 1, "ooc": 2}
_SUGGESTIONS = 5


def find_story(release: Path, wanted: str) -> dict[str, Any]:
    """The story with this id, with or without its source, or else with these words in its title."""
    stories = StoryTables(release).scan("stories").collect()
    title = pl.col("title").str.to_lowercase()
    for match in (
        pl.col("story_id") == (full_id(wanted, stories["story_id"]) or wanted),
        title == wanted.lower(),
        title.str.contains(wanted.lower(), literal=True) & pl.lit(not wanted.isdigit()),
    ):
        found = stories.filter(match)
        if found.height == 1:
            return found.row(0, named=True)
        if found.height:
            some = ", ".join(found["story_id"].head(_SUGGESTIONS))
            raise InputError(
                f"{found.height} stories match {wanted!r}. Give one id, such as {some}."
            )
    examples = ", ".join(stories["story_id"].head(_SUGGESTIONS)) or "none, since it is empty"
    raise InputError(
        f"The release has no story with the id or title {wanted!r}. Its first ids: {examples}."
    )


def _replaced(
    posts: pl.DataFrame, characters: pl.DataFrame, sentences: pl.DataFrame
) -> pl.DataFrame:
    """Names are judged within a story, so reading it again finds the spans that the build found."""
    cast = characters.with_columns(story=pl.lit(0, pl.Int64))
    reading = Reading.of(posts["text"], np.zeros(posts.height, dtype=np.int64), cast)
    # The build also cuts sentences where table talk or speech begins.
    rows = posts.select("post_id").with_row_index("row")
    starts = sentences.join(rows, on="post_id").sort("row", "start")
    cuts = reading.tokens.text_start[integers(starts["row"])] + integers(starts["start"])
    stretch = owner(cuts, reading.tokens.start)
    reading = replace(reading, sentences=cut_sentences(reading.tokens, reading.sentences, stretch))
    read = offsets(reading.tokens, reading.sentences.first, reading.sentences.last)
    read = read.with_columns(
        pl.col("start").cast(pl.Int32), post_id=posts["post_id"].gather(read["text"])
    )
    focus = read.join(sentences, on=["post_id", "start"], how="left", maintain_order="left").join(
        cast.select("character_id").with_row_index(),
        on="character_id",
        how="left",
        maintain_order="left",
    )
    return reading.replaced_offsets(
        reading.replacements(integers(focus["index"].cast(pl.Int64).fill_null(NOBODY)))
    )


def _is_shown(post: dict[str, Any], tab: str | None, positions: range | None) -> bool:
    return tab in (None, post["tab"]) and (positions is None or post["position"] in positions)


def explain_story(
    release: Path, wanted: str, tab: str | None = None, positions: range | None = None
) -> dict[str, Any]:
    """The story, its characters and its posts as JSON values. Offsets count within a post.

    `tab` and `positions` choose among the posts.
    """
    story, tables = find_story(release, wanted), StoryTables(release)

    def read(table: str) -> pl.DataFrame:
        return tables.of_story(table, story["story_id"]).drop("story_id").collect()

    posts, characters, sentences, dropped = map(
        read, ("posts", "characters", "sentences", "dropped")
    )
    # A release of format 1 has none.
    segments = read("segments").rows_by_key("post_id", named=True) if "segments" in tables else {}
    reasons = dict(dropped.select("post_id", "reason").rows())
    spans = defaultdict(list)
    for span in _replaced(posts, characters, sentences).iter_rows(named=True):
        spans[span.pop("text")].append(span)
    by_post = sentences.rows_by_key("post_id", named=True)
    explained = []
    for row, post in enumerate(posts.iter_rows(named=True)):
        if not _is_shown(post, tab, positions):
            continue
        text, starts = post.pop("text"), [span["start"] for span in spans[row]]
        post |= {
            "reason": reasons.get(post["post_id"]),
            "segments": segments.get(post["post_id"], []),
            "sentences": by_post.get(post["post_id"], []),
        }
        for sentence in post["sentences"]:
            start, end = sentence["start"], sentence["end"]
            inside = spans[row][bisect_left(starts, start) : bisect_left(starts, end)]
            sentence |= {"text": text[start:end], "replaced": inside}
        for segment in post["segments"]:
            segment["text"] = text[segment["start"] : segment["end"]]
        explained.append(post)
    if posts.height and not explained:
        sizes = ", ".join(
            f"{name} has {n}" for name, n in posts["tab"].value_counts().sort("tab").rows()
        )
        raise InputError(
            f"{story['story_id']} has no such posts. Positions start at 0, and {sizes}."
        )
    explained.sort(key=lambda post: _TAB_ORDER.get(post["tab"], len(_TAB_ORDER)))
    return story | {
        "reason": reasons.get(None),
        "characters": characters.to_dicts(),
        "posts": explained,
    }


def _marked(sentence: dict[str, Any], marks: dict[int, str]) -> str:
    """The sentence with its replaced spans, and the `marks` of segments that start in it."""
    text, origin = sentence["text"], sentence["start"]
    inserts = [(at, 1, mark) for at, mark in marks.items() if origin <= at < sentence["end"]]
    for span in sentence["replaced"]:
        inserts += [(span["start"], 2, "["), (span["end"], 0, f"|{span['token']}]")]
    done, pieces = 0, []
    for at, _, insert in sorted(inserts):
        pieces += [text[done : at - origin], insert]
        done = at - origin
    return "".join([*pieces, text[done:]])


def _marks(post: dict[str, Any], names: dict[str, str]) -> dict[int, str]:
    marks = {}
    for segment in post["segments"]:
        whose = f": {names[segment['character_id']]}" if segment["character_id"] else ""
        marks[segment["start"]] = f"<{segment['kind']}{whose}> "
    return marks


def render(story: dict[str, Any]) -> str:
    """The explained story for a terminal."""
    names = {character["character_id"]: character["name"] for character in story["characters"]}
    used = {story["reason"]}
    lines = ["  ".join(filter(None, (story["story_id"], story["title"], f"({story['split']})")))]
    lines += [f"dropped: {story['reason']}"] if story["reason"] else []
    for character in story["characters"]:
        aliases = f" ({', '.join(character['aliases'])})" if character["aliases"] else ""
        lines.append(
            f"  {character['character_id']}  {character['name']}{aliases}, played by "
            f"{character['author_id']}, known from {character.get('evidence', 'sheet')}"
        )
    for post in story["posts"]:
        verdict = f"dropped: {post['reason']}" if post["reason"] else "kept"
        lines += [
            "",
            f"{post['tab']} {post['position']}  {post['post_id']}  {post['author_id']}  {verdict}",
        ]
        used.add(post["reason"])
        marks = _marks(post, names)
        for sentence in post["sentences"]:
            used.add(sentence["reason"])
            sign, note = (
                ("-", sentence["reason"])
                if sentence["reason"]
                else ("+", names[sentence["character_id"]])
            )
            lines.append(f"  {sign} {note:<20} {_marked(sentence, marks)}")
    lines += ["", *(f"{reason}: {EXPLANATIONS[reason]}" for reason in Reason if reason in used)]
    # A post's control characters must not reach the terminal.
    return "\n".join(
        line if line.isprintable() else "".join(c if c.isprintable() else " " for c in line)
        for line in lines
    )
