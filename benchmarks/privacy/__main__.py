"""Masking on the real forum.

python -m benchmarks.privacy planted   # the share of planted handles and contacts that is masked
python -m benchmarks.privacy changes   # every change to the forum as it is, to be read
python -m benchmarks.privacy cost      # CPU time with ten and with 100,000 further members
"""

import argparse
import difflib
import re
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.common import shared
from benchmarks.corpus.building import build_release, import_posts, table
from benchmarks.privacy.inventing import Inventor
from pipeline.privacy.known_handles import known_handles
from pipeline.privacy.leaks import LeakSearch
from pipeline.privacy.masking import anonymise
from pipeline.privacy.story_handles import with_handles
from warehouse import raw
from warehouse.home import Home
from warehouse.members.names import runs_of
from warehouse.text.garbled import repair

# Words around each planted detail, by which it is found again.
_OPENING, _CLOSING = "qqq", "zzz"
_MASKS = r"@?member|Namesake[0-9]+|\[(?:email|phone)\]"
# What the data's own conversion put in place of handles and addresses.
_PLACEHOLDER = r"player[0-9]+|someone@example\.org"


def forum() -> pl.DataFrame:
    return pl.read_parquet(shared() / "data" / "roleplay" / "forum" / "posts.parquet")


def with_members(posts: pl.DataFrame, handles: list[str]) -> pl.DataFrame:
    """Each handle writes once, in games of a hundred members that come after the real ones."""
    number = pl.int_range(pl.len())
    more = pl.DataFrame({"author": handles}).with_columns(
        story_id=10**6 + number // 100,
        post_id=10**8 + number,
        tab=pl.lit("ooc"),
        text=pl.lit("Hi."),
    )
    return pl.concat([posts, more], how="diagonal_relaxed")


def invented_handles(count: int, seed: int) -> list[tuple[str, str]]:
    inventor, found = Inventor(seed), dict[str, str]()
    while len(found) < count:
        found |= {handle: shape for shape, handle in inventor.handles().items()}
    return [(shape, handle) for handle, shape in found.items()][:count]


def planted(home: Home, count: int, seed: int) -> tuple[Counter[str], Counter[str]]:
    """By shape, how many details were planted, and how many reached the release in any part."""
    inventor, posts = Inventor(seed), forum()
    handles = invented_handles(800, seed)
    # Some are the games' own writers, and the rest are known only from other games.
    writers = posts["author"].unique().sort().filter(posts["author"].unique().sort() != "Anonymous")
    posts = posts.with_columns(
        pl.col("author").replace(
            dict(zip(writers, (handle for _, handle in handles), strict=False))
        )
    )
    texts, plants = posts["text"].to_list(), {}
    for row in inventor.random.sample(range(posts.height), count):
        if inventor.random.random() < 0.5:
            shape, handle = inventor.random.choice(handles)
            lead, secret = "", inventor.as_typed(handle)
        else:
            shape, (lead, secret) = inventor.random.choice(list(inventor.contacts().items()))
        words = texts[row].split(" ")
        words.insert(
            inventor.random.randint(0, len(words)), f"{_OPENING} {lead}{secret} {_CLOSING}"
        )
        texts[row], plants[f"import:{posts['post_id'][row]}"] = (
            " ".join(words),
            (shape, lead, secret),
        )
    import_posts(
        home, with_members(posts.with_columns(text=pl.Series(texts)), [h for _, h in handles])
    )
    released = dict(table(build_release(home), "posts").select("post_id", "text").rows())
    tried, missed = Counter[str](), Counter[str]()
    for post_id, (shape, lead, secret) in plants.items():
        if found := re.search(rf"{_OPENING} (.*) {_CLOSING}", released[post_id], re.DOTALL):
            left = re.sub(_MASKS, " ", found[1].removeprefix(lead))
            tried[shape] += 1
            missed[shape] += not set(runs_of(left)).isdisjoint(runs_of(secret))
    return tried, +missed


def changes(home: Home, members: int) -> tuple[list[tuple[str, str, str]], int]:
    """Each change that is of no placeholder, with its surroundings; and the story's words."""
    import_posts(home, with_members(forum(), [name for _, name in invented_handles(members, 0)]))
    before = raw.snapshot(home).posts().select("post_id", "tab", "text").collect()
    before = before.with_columns(repair(before["text"]))
    pairs = before.join(table(build_release(home), "posts"), on="post_id", suffix="_released")
    found = []
    for old, new in pairs.filter(pl.col("text") != pl.col("text_released"))[
        "text", "text_released"
    ].rows():
        was, now = old.split(), new.split()
        for tag, start, end, first, last in difflib.SequenceMatcher(
            None, was, now, False
        ).get_opcodes():
            gone = " ".join(was[start:end])
            if tag != "equal" and not re.search(_PLACEHOLDER, gone):
                found.append(
                    (gone, " ".join(now[first:last]), " ".join(was[max(start - 5, 0) : end + 5]))
                )
    return found, int(before.filter(tab="ic")["text"].str.count_matches(r"\S+").sum())


def cost(home: Home, members: int) -> dict[str, float]:
    """CPU seconds. Only the real games are masked, so that the text is the same."""
    import_posts(home, with_members(forum(), [name for _, name in invented_handles(members, 0)]))
    snapshot = raw.snapshot(home)
    real = pl.col("story_id").is_in([f"import:{number}" for number in forum()["story_id"].unique()])
    posts = snapshot.posts().filter(real).collect()
    clock = [time.process_time()]
    handles = known_handles(snapshot)
    stories = with_handles(snapshot.stories().collect(), snapshot, handles)
    clock.append(time.process_time())
    masked = anonymise(posts, stories.filter(real), b"key")
    clock.append(time.process_time())
    LeakSearch(handles).count(masked.drop("own_text"))
    clock.append(time.process_time())
    steps = ("listing handles", "masking", "leak search")
    return {step: round(clock[n + 1] - clock[n], 2) for n, step in enumerate(steps)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=("planted", "changes", "cost"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--members", type=int, default=0, help="Invented members, for `changes`.")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        if options.what == "planted":
            tried, missed = planted(Home(Path(folder)), 10_000, options.seed)
            print(f"{1 - missed.total() / tried.total():.2%} of {tried.total():,} masked")
            for shape, count in missed.most_common():
                print(f"  {shape}: {count} of {tried[shape]} missed")
        elif options.what == "changes":
            found, words = changes(Home(Path(folder)), options.members)
            for gone, new, around in sorted(found):
                print(f"{gone!r} became {new!r} in: {around}")
            print(f"{len(found)} changes beside the placeholders; {words:,} story words")
        else:
            cost(Home(Path(folder, "warm")), 10)
            for members in (10, 100_000):
                print(f"{members:,} members:", cost(Home(Path(folder, str(members))), members))


if __name__ == "__main__":
    main()
