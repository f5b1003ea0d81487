"""One story of a release, with every sentence's verdict and every replaced span."""

from bisect import bisect_left
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pipeline.corpus.reading.batch import NOBODY, Reading
from pipeline.corpus.rules import EXPLANATIONS, Reason
from pipeline.corpus.stages.audit import scan
from warehouse.errors import InputError
from warehouse.text.sentences import offsets
from warehouse.text.tokens import integers

_TAB_ORDER = {"char": 0, "ic": 1, "ooc": 2}
_SUGGESTIONS = 5


def find_story(release: Path, wanted: str) -> dict[str, Any]:
    """The story with this id, with or without its source, or else with these words in its title."""
    stories = scan(release, "stories").collect()
    story_id, title = pl.col("story_id"), pl.col("title").str.to_lowercase()
    for match in (
        story_id == wanted,
        story_id.str.ends_with(f":{wanted}"),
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


def explain_story(release: Path, wanted: str) -> dict[str, Any]:
    """The story, its characters and its posts as JSON values. Offsets count within a post."""
    story = find_story(release, wanted)
    posts, characters, sentences, dropped = (
        scan(release, table).filter(story_id=story["story_id"]).drop("story_id").collect()
        for table in ("posts", "characters", "sentences", "dropped")
    )
    reasons = dict(dropped.select("post_id", "reason").rows())
    spans = defaultdict(list)
    for span in _replaced(posts, characters, sentences).iter_rows(named=True):
        spans[span.pop("text")].append(span)
    by_post = sentences.rows_by_key("post_id", named=True)
    explained = []
    for row, post in enumerate(posts.iter_rows(named=True)):
        text, starts = post.pop("text"), [span["start"] for span in spans[row]]
        post |= {
            "reason": reasons.get(post["post_id"]),
            "sentences": by_post.get(post["post_id"], []),
        }
        for sentence in post["sentences"]:
            start, end = sentence["start"], sentence["end"]
            inside = spans[row][bisect_left(starts, start) : bisect_left(starts, end)]
            sentence |= {"text": text[start:end], "replaced": inside}
        explained.append(post)
    explained.sort(key=lambda post: _TAB_ORDER.get(post["tab"], len(_TAB_ORDER)))
    return story | {
        "reason": reasons.get(None),
        "characters": characters.to_dicts(),
        "posts": explained,
    }


def _marked(sentence: dict[str, Any]) -> str:
    text, origin, done, pieces = sentence["text"], sentence["start"], 0, []
    for span in sentence["replaced"]:
        start, end = span["start"] - origin, span["end"] - origin
        pieces += [text[done:start], f"[{text[start:end]}|{span['token']}]"]
        done = end
    return "".join([*pieces, text[done:]])


def render(story: dict[str, Any]) -> str:
    """The explained story for a terminal."""
    names = {character["character_id"]: character["name"] for character in story["characters"]}
    used = {story["reason"]}
    lines = [f"{story['story_id']}  {story['title'] or ''}  ({story['split']})"]
    lines += [f"dropped: {story['reason']}"] if story["reason"] else []
    for character in story["characters"]:
        aliases = f" ({', '.join(character['aliases'])})" if character["aliases"] else ""
        lines.append(f"  {character['name']}{aliases}, played by {character['author_id']}")
    for post in story["posts"]:
        verdict = f"dropped: {post['reason']}" if post["reason"] else "kept"
        lines += [
            "",
            f"{post['tab']} {post['position']}  {post['post_id']}  {post['author_id']}  {verdict}",
        ]
        used.add(post["reason"])
        for sentence in post["sentences"]:
            used.add(sentence["reason"])
            sign, note = (
                ("-", sentence["reason"])
                if sentence["reason"]
                else ("+", names[sentence["character_id"]])
            )
            lines.append(f"  {sign} {note:<20} {_marked(sentence)}")
    lines += ["", *(f"{reason}: {EXPLANATIONS[reason]}" for reason in Reason if reason in used)]
    # A post's control characters must not reach the terminal.
    return "\n".join(
        line if line.isprintable() else "".join(c if c.isprintable() else " " for c in line)
        for line in lines
    )
