"""A build costs what changed, and gives what a build from nothing would."""

import random
import shutil
from datetime import UTC, datetime

import pytest

from benchmarks.corpus.building import build_assets, build_release, table
from pipeline.asset_graph import asset_graph
from pipeline.corpus.stages import drivers, partitions
from pipeline.importers import import_files
from pipeline.versioning.planner import Planner
from tests.pipeline.corpus.games import babble, frame, game, release_of, splits_of
from warehouse import open_release, raw
from warehouse.artifacts import Store
from warehouse.errors import InputError, RpgError
from warehouse.files import files_in
from warehouse.home import Home

STAGES = ("filtered_sentences", "normalized_tokens", "splits")


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    monkeypatch.setattr(partitions, "PART_BYTES", 4_000)


@pytest.fixture
def read(monkeypatch):
    """The stories whose posts the first stage is given."""
    stories, filter_part = set(), drivers.filter_part

    def watched(spilled, *arguments, **options):
        stories.update(partitions.read_spilled(spilled)[1]["story_id"])
        return filter_part(spilled, *arguments, **options)

    monkeypatch.setattr(drivers, "filter_part", watched)
    return stories


def games(numbers):
    return [row for number in numbers for row in game(number)]


def replace_with(home, rows):
    frame(rows).write_parquet(home.root / "rows.parquet")
    import_files(home, [home.root / "rows.parquet"], replace=True)


def bytes_of(release):
    return {name: (release.path / name).read_bytes() for name in files_in(release.path)}


def from_nothing(home, folder):
    unbuilt = shutil.ignore_patterns("artifacts", "cache")
    return build_release(Home(shutil.copytree(home.root, folder, ignore=unbuilt)))


def test_new_posts_and_a_new_member_cost_their_own_part_alone(home, read):
    rows = games(range(10, 18))
    first = release_of(home, rows)
    held = next(story for story, split in splits_of(first).items() if split == "test")
    read.clear()
    new = [("ic", "ann", f"Ana {babble('new')}."), ("ooc", "newcomer_77", "May I join?")]
    replace_with(home, [*rows, *((int(held[-2:]), *post) for post in new)])
    second = build_release(home)

    assert held in read and len(read) <= 6
    stored_again = {
        name.rpartition("-")[2]
        for name in second.checksums
        if ".parquet/" in name and (second.path / name).stat().st_nlink == 1
    }
    assert len(stored_again) == 1 < len(list((second.path / "stories.parquet").iterdir()))
    assert [len(Store(home).stored(kind)) for kind in (*STAGES, "corpus")] == [1, 1, 1, 2]
    opened, posts = open_release(home.root), table(second, "posts")
    for story in splits_of(second):
        found = [post.post_id for post in opened.story(story).posts()]
        assert found == posts.filter(story_id=story)["post_id"].to_list()
    assert not first.damaged_files() and table(first, "posts").height == len(rows)


def test_after_any_change_the_release_equals_one_built_from_nothing(home, tmp_path):
    rng, rows = random.Random(0), games(range(20, 26))
    held = [s for s, split in splits_of(release_of(home, rows)).items() if split != "train"]
    training = next(row for row in rows if row[1] == "ic" and f"import:{row[0]}" not in held)
    changes = [
        # Held-out text now repeats a story that has not changed, in another part.
        [(int(story[-2:]), *training[1:]) for story in held],
        # Every later part gets another number.
        games(rng.sample(range(10, 20), 3)),
    ]
    for step, added in enumerate(changes):
        rows += added
        replace_with(home, rows)
        release = build_release(home)
        assert table(release, "copies")["story_id"].to_list() == [f"import:{training[0]}"]
        assert bytes_of(release) == bytes_of(from_nothing(home, tmp_path / str(step)))
    assert build_release(home, corpus={"min_tokens": 40}).counts["actions"] == 0


def test_a_damaged_input_is_not_built_on(home):
    replace_with(home, games(range(3)))
    normalized = build_assets(home, "normalized_tokens")["normalized_tokens"]
    next(normalized.path.glob("part-*/ids.parquet")).write_text("rot")
    with pytest.raises(RpgError, match="Materialise normalized_tokens again"):
        Planner(home, asset_graph()).publish("splits")
    assert build_release(home).counts["actions"] == 3


def test_an_empty_release_never_replaces_a_full_one(home):
    full = release_of(home, games([1]))
    removed = table(full, "posts").select("post_id", removed_at=datetime.now(UTC))
    raw.posts_table(home, "import").update(removed)
    with pytest.raises(InputError, match="no posts any more"):
        build_release(home)
    assert Store(home).current("corpus") == full
