import random
import re
from pathlib import Path

import polars as pl
import pytest

from benchmarks.corpus.building import build_release, import_posts
from tests.conftest import Rpg
from tests.homes import games
from warehouse import open_release
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.releases.search_index import PhraseFilter, write_filter

POSTS = [
    ("Ana Roe", 'Ana lifts the Silver\n lantern. "I don’t trust a silver lantern," she says.'),
    ("Borin", "Borin kicks the quicksilver lanterns. ((silver lantern roll: 1d20+3))"),
    ("Borin", "Borin draws ÉPÉE and épées in 東京都, with a_b (x|y) \x1b[31m."),
]


@pytest.fixture(scope="module")
def rpg(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("search"))
    rows = [("9", "ic", name[:3], name, text) for name, text in POSTS]
    columns = ["story_id", "tab", "author", "character", "text"]
    import_posts(home, pl.DataFrame(rows, columns, orient="row"), "ours")
    import_posts(home, games(5))
    build_release(home)
    return Rpg(home)


@pytest.fixture(scope="module")
def release(rpg):
    return open_release(rpg.home.root)


@pytest.mark.parametrize(
    ("phrase", "scope", "found"),
    [
        ("SILVER  lantern", {}, [(0, "action", 2), (1, "ooc", 1)]),
        ("silver lantern", {"kind": "speech"}, [(0, "speech", 1)]),
        ("silver lantern", {"character": "ana"}, [(0, "action", 2)]),
        ("silver lantern", {"character": "Borin"}, []),
        ("silver lantern", {"tab": "char"}, []),
        ("don't trust", {}, [(0, "speech", 1)]),
        ("épée", {}, [(2, "action", 1)]),
        ("pée", {}, []),
        ("(x|y)", {}, [(2, "action", 1)]),
        ("1d20+3", {}, [(1, "ooc", 1)]),
        ("京都", {}, [(2, "action", 1)]),
    ],
)
def test_a_phrase_is_found_as_whole_words_in_its_scope(release, phrase, scope, found):
    hits = release.search(phrase, story="ours:9", **scope)
    assert [(hit.position, hit.kind, hit.matches) for hit in hits] == found


def test_any_typed_character_can_be_searched_for(release):
    for code in [*range(1, 256), 0x130, 0x2028, 0x1F600]:
        assert list(release.search(f"zq{chr(code)}zq")) == []


@pytest.mark.parametrize("seed", range(10))
def test_the_hits_are_those_of_a_plain_reading(release, seed):
    rng = random.Random(seed)
    posts, split = list(release.posts()), rng.choice([None, "train", "test"])
    phrase = rng.choice(re.findall(r"\b[a-z]+ [a-z]+\b", rng.choice(posts).text))
    stories = {story.story_id for story in release.stories(split)}
    pattern = re.compile(rf"(?i)\b{phrase}\b".replace(" ", r"\s+"))
    expected = {p.post_id: pattern.search(p.text) for p in posts if p.story_id in stories}
    assert {hit.post_id: hit.start for hit in release.search(phrase, split=split)} == {
        post_id: match.start() for post_id, match in expected.items() if match
    }


@pytest.mark.parametrize("seed", range(3))
def test_the_index_rules_out_no_file_that_has_the_phrase(tmp_path, seed):
    rng, file = random.Random(seed), tmp_path / "posts.parquet" / "part.parquet"
    pieces = ["a", "Sk", "\u017f\u212a", "long" * 3, "7", "é", "東", "_", "’", ",", " ", " ", "\n"]
    text = "".join(rng.choices(pieces, k=400))
    write_filter(file, pl.Series([text, None]))
    edges = [edge.start() for edge in re.finditer(r"\b", text)]
    for _ in range(200):
        start, end = sorted(rng.sample(edges, 2))
        assert PhraseFilter(text[start:end].swapcase()).may_be_in(file)


def test_the_index_rules_out_most_files_that_lack_the_phrase(release):
    files = sorted((release.path / "posts.parquet").iterdir())
    words = sorted(set(re.findall("[a-z]+", " ".join(post.text for post in release.posts()))))
    absent = [f"zq{word}" for word in words] + [f"the {word} the the" for word in words]
    passes = [PhraseFilter(phrase).may_be_in(file) for phrase in absent for file in files]
    assert sum(passes) < len(passes) / 10


def test_the_command_prints_hits_in_context_and_no_control_characters(rpg):
    (hit,) = rpg.json("search", "silver lantern", "--kind", "speech", "--story", "9")
    assert (hit["story_id"], hit["after"]) == ("ours:9", '," she says.')
    assert len(rpg.json("search", "the", "--limit", 3)) == 3
    printed = rpg("search", "draws", "épée").stdout
    assert "Borin draws ÉPÉE and" in printed and "[31m" in printed and "\x1b" not in printed
    assert rpg.json("search", "zzzq") == []
    assert "No character" in rpg("search", "a", "--character", "Nobody", exit_code=2).stderr
    assert "Give a phrase" in rpg("search", " ", exit_code=2).stderr


def test_a_release_without_segments_is_searched_but_not_by_kind():
    release = open_release(Path(__file__).parent / "format_1_release")
    assert next(release.search("the", split="train")).kind is None
    with pytest.raises(InputError, match="rpg build"):
        release.search("the", kind="speech")
