"""Characters and their actions on the recorded site, beside a "Name:" pattern.

python -m benchmarks.corpus.site
"""

import gzip
import json
import re
from datetime import UTC
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from benchmarks.common import shared
from benchmarks.corpus.building import build_release, table
from benchmarks.corpus.scoring import f1, report
from pipeline.corpus.normalize import normalize
from rpg_crawler.parsing.topic import parse_topic_page
from warehouse import raw
from warehouse.home import Home

Truth = dict[str, Any]
Pairs = set[tuple[int, str]]


def load_recording(recording: Path, home: Home) -> Truth:
    """Store the recorded games as a crawl would, and return the right answers."""
    truth: Truth = json.loads((recording / "truth.json").read_text("utf-8"))
    games = {topic["id"] for topic in truth["topics"] if topic["is_roleplay"]}
    stories, posts = {}, {}
    for line in gzip.decompress((recording / "responses.jsonl.gz").read_bytes()).splitlines():
        response = json.loads(line)
        tab = re.match(r"/topics/(\d+)[^/]*/(ic|ooc|char)\b", response["url"])
        if not tab or response["status"] != 200 or int(tab[1]) not in games:
            continue
        page = parse_topic_page(response["body"], UTC)
        story = {"story_id": f"guild:{tab[1]}"}
        stories[tab[1]] = story | {"title": page.title} | _author(page.game_master)
        for post in page.posts:
            spans = [span if isinstance(span, dict) else span._asdict() for span in post.spans]
            content = {"tab": tab[2], "position": post.position, "text": post.text, "spans": spans}
            posts[post.id] = (
                story | {"post_id": f"guild:{post.id}"} | content | _author(post.author)
            )
    raw.stories_table(home, "guild").append(pl.DataFrame(list(stories.values()), raw.STORY_CONTENT))
    raw.posts_table(home, "guild").append(pl.DataFrame(list(posts.values()), raw.POST_CONTENT))
    return truth


def _author(member: Any) -> dict[str, str]:
    return {"author_key": f"guild:{member.slug}", "author": member.name} if member else {}


def _number(column: str) -> pl.Expr:
    return pl.col(column).str.extract(r"(\d+)$").cast(pl.Int64)


def right_answers(truth: Truth, posts: pl.DataFrame) -> tuple[Pairs, Pairs]:
    """(story, name) of each character, and (post, name) of each action that it should have.

    A story post should give an action if a pattern that knows the true name finds five words in
    the sentences that start with it, outside quotation marks and quoted posts.
    """
    characters = {character["id"]: character for character in truth["characters"]}
    texts = dict(posts.select(_number("post_id"), "text").rows())
    actions = set()
    for post in truth["posts"]:
        for character in map(
            characters.__getitem__, post["character_ids"] if post["kind"] == "story" else ()
        ):
            text = texts[post["id"]]
            for quoted in post["quoted"]:
                text = text.replace(quoted, "")
            names = "|".join(map(re.escape, [character["first_name"], *character["aliases"]]))
            title = f"(?:{re.escape(character['title'])} )?" if character["title"] else ""
            narration = re.sub(r'["“][^"”\n]*["”]', "Speech,", text)
            told = re.findall(
                rf"(?:^|(?<=[.!?] )){title}(?:{names})\b[^.!?\n]*", narration, re.MULTILINE
            )
            if len(" ".join(told).split()) >= 5:
                actions.add((post["id"], character["name"]))
    return {(c["topic_id"], c["name"]) for c in characters.values()}, actions


def our_answers(release: Path) -> tuple[Pairs, Pairs]:
    """The right answers list only characters with a sheet, so the others are left out."""
    characters = table(release, "characters").drop_nulls("post_id")
    actions = table(release, "actions").join(
        characters.select("character_id", "name"), on="character_id"
    )
    return (
        set(characters.select(_number("story_id"), "name").rows()),
        set(actions.select(_number("post_id"), "name").rows()),
    )


def pattern_answers(posts: pl.DataFrame) -> tuple[Pairs, Pairs]:
    """Each player's first "Name:" on the character tab, then the same action filter."""
    named = posts.filter(tab="char").with_columns(
        name=pl.col("text").str.extract(r"(?i)name *: *(\w[^\n]*)")
    )
    cast = named.drop_nulls("name").unique(
        ["story_id", "author_id"], keep="first", maintain_order=True
    )
    told = posts.filter(tab="ic").join(
        cast.select("story_id", "author_id", "name"), on=["story_id", "author_id"]
    )
    acting = told.select(_number("post_id"), "name", "text").rows()
    return (
        set(cast.select(_number("story_id"), "name").rows()),
        {(post, name) for post, name, text in acting if normalize(text, name).tokens},
    )


def attribution(found: Pairs, expected: Pairs, truth: Truth) -> dict[str, float]:
    """Precision is against the characters that a post is about, recall against `expected`."""
    names = {character["id"]: character["name"] for character in truth["characters"]}
    about = {(post["id"], names[own]) for post in truth["posts"] for own in post["character_ids"]}
    precision, recall = f1(found, about)["precision"], f1(found, expected)["recall"]
    return {
        "precision": precision,
        "recall": recall,
        "F1": 2 * precision * recall / (precision + recall),
    }


def main() -> None:
    for day in ("t0", "t1"):
        with TemporaryDirectory() as folder:
            home = Home(Path(folder))
            truth = load_recording(shared() / "site" / day, home)
            release = build_release(home).path
            posts = table(release, "posts")
            answers = {"ours": our_answers(release), '"Name:" pattern': pattern_answers(posts)}
        characters, actions = right_answers(truth, posts)
        report(
            f"{day}: {len(characters)} characters",
            {name: f1(found, characters) for name, (found, _) in answers.items()},
        )
        report(
            f"{day}: {len(actions)} actions",
            {name: attribution(found, actions, truth) for name, (_, found) in answers.items()},
        )


if __name__ == "__main__":
    main()
