import shutil

import polars as pl
import pytest

from benchmarks.corpus.building import build_release, import_posts, table
from pipeline.corpus.normalize import normalize
from pipeline.corpus.stages import audit, drivers, partitions
from pipeline.corpus.stages import filtered_sentences as filtering
from rpg_crawler.sample.games import sample_games, sample_posts
from tests.pipeline.corpus.games import frame, game, release_of, sheet
from warehouse.artifacts import ChecksFailedError, Store
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.releases.schemas import TABLES, write_table


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return release_of(Home(tmp_path_factory.mktemp("sample")), sample_posts())


def test_the_sample_games_cast_is_found_exactly(sample):
    cast = [len(game.cast) for game in sample_games(0)]
    assert (
        table(sample, "characters").group_by("story_id").len().sort("story_id")["len"].to_list()
        == cast
    )
    assert sample.details["statistics"][0] == {
        "measure": "Stories with characters and story posts",
        "ours": len(cast),
        "paper": 1544,
    }


def test_kept_plus_dropped_equals_read(sample):
    for level, counts in sample.details["funnel"].items():
        assert (
            counts["kept"] + sum(counts["dropped"].values())
            == counts["read"]
            == table(sample, level).height
        )
        assert set(counts["dropped"]) <= set(sample.details["reasons"])


def test_normalize_applies_the_builds_rules(home):
    text = '"Ana, run!" Ben Vell cried. Ana Roe ran 20 yards past Ben. Ana\'s lungs burned.'
    about = sheet("Ana Roe", "Skilled with knots. Karrow is home to Ana.")
    release = release_of(home, [(1, "char", "ann", about), (1, "ic", "ann", text)])
    assert table(release, "actions")["tokens"].to_list() == [normalize(text, "Ana Roe").tokens]
    assert table(release, "descriptions")["tokens"].to_list() == [
        normalize(about, "Ana Roe", "description").tokens
    ]


def test_the_same_bytes_for_any_workers_and_any_order_of_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "PART_BYTES", 50_000)
    monkeypatch.setattr(drivers, "BYTES_WORTH_PROCESSES", 0)
    posts = sample_posts().filter(pl.col("story_id") <= 1012)
    one, other = Home(tmp_path / "one"), Home(tmp_path / "other")
    first = release_of(one, posts, pipeline={"workers": 1})
    other.state.mkdir(parents=True)
    shutil.copy(next(one.state.glob("*.key")), other.state)
    second = release_of(
        other, posts.sample(fraction=1, shuffle=True, seed=1), pipeline={"workers": 3}
    )
    assert len(list((first.path / "posts.parquet").iterdir())) >= 4
    assert (first.version, first.checksums, first.details) == (
        second.version,
        second.checksums,
        second.details,
    )


def test_the_rows_do_not_depend_on_how_stories_are_divided_into_parts(sample, home, monkeypatch):
    monkeypatch.setattr(partitions, "PART_BYTES", 400_000)
    shutil.copytree(sample.path.parents[2] / "state", home.state)
    divided = release_of(home, sample_posts())
    assert len(list((divided.path / "posts.parquet").glob("train-*"))) > 1
    for name in TABLES:
        assert table(divided, name).equals(table(sample, name)), name


@pytest.mark.parametrize(
    "rows",
    [
        [(1, "ooc", "ann", "Hello.")],
        [(1, "ic", "ann", "...")],
        [(1, "char", "ann", sheet("Ana"))],
    ],
)
def test_a_build_succeeds_however_little_survives(home, rpg, rows):
    release = release_of(home, rows)
    assert release.counts["actions"] == 0 and release.counts["posts"] == len(rows)
    assert all(table(release, name).columns == TABLES[name].schema.names for name in TABLES)
    rpg("show", "1")


def test_a_very_long_post(home):
    release = release_of(home, game(1, action="Ana walked on and on. " * 7_000 + "x" * 50_000))
    assert release.counts["action_tokens"] == 35_000


def test_a_story_past_the_size_limit_is_refused_by_name(home, monkeypatch):
    monkeypatch.setattr(partitions, "MAX_STORY_BYTES", 100)
    with pytest.raises(InputError, match="import:7"):
        release_of(home, game(7))


def test_a_changed_rule_makes_a_new_release_that_records_it(home):
    first = release_of(home, game(1, about="A quirky sort."))
    second = build_release(home, corpus={"personality_words": ["quirky"], "min_tokens": 6})
    assert second.version != first.version
    assert second.spec.settings["personality_words"] == ["quirky"]


def test_a_leak_stops_the_build_and_leaves_the_release(home, monkeypatch):
    good = release_of(home, game(1))
    import_posts(home, frame(game(2, action="Ana wrote to ann@example.org at once.")))
    anonymise = filtering.anonymise
    monkeypatch.setattr(
        filtering,
        "anonymise",
        lambda posts, *rest: anonymise(posts, *rest).with_columns(
            posts["text"], own_text=posts["text"]
        ),
    )
    with pytest.raises(ChecksFailedError, match="no_leaked_handle"):
        build_release(home)
    assert Store(home).current("corpus").version == good.version


def failed_checks(folder, read):
    checks = [
        audit.check_schema(folder),
        audit.check_unique_ids(folder),
        audit.check_rows_accounted_for(folder, audit.funnel(folder, read)),
        audit.check_disjoint_splits(folder),
    ]
    return {check.name for check in checks if not check.passed}


@pytest.mark.parametrize(
    ("name", "spoil", "check"),
    [
        ("characters", lambda rows: pl.concat([rows, rows.head(1)]), "unique_ids"),
        ("dropped", lambda rows: rows.slice(1), "rows_accounted_for"),
        (
            "actions",
            lambda rows: rows.with_columns(pl.col("tokens").list.head(1)),
            "rows_accounted_for",
        ),
        ("actions", lambda rows: rows.with_columns(split=pl.lit("train")), "disjoint_splits"),
        (
            "descriptions",
            lambda rows: rows.with_columns(pl.col("tokens").first()),
            "disjoint_splits",
        ),
        ("copies", None, "schema"),
    ],
)
def test_each_check_can_fail(sample, tmp_path, name, spoil, check):
    folder = shutil.copytree(sample.path, tmp_path / "release")
    read = {level: counts["read"] for level, counts in sample.details["funnel"].items()}
    assert not failed_checks(folder, read)
    shutil.rmtree(folder / f"{name}.parquet")
    file = folder / f"{name}.parquet" / "train-part-00000.parquet"
    file.parent.mkdir()
    if spoil:
        write_table(name, spoil(table(sample, name)), file)
    else:
        table(sample, name).drop("kind").write_parquet(file)
    assert check in failed_checks(folder, read)


def test_show_explains_every_sentence(home, rpg):
    assert "rpg build" in rpg("show", "1", exit_code=2).stderr
    rows = game(1, action="Ana gave Ben Vell two coins. Rain \x1b fell.") + game(2)
    release_of(home, frame(rows).with_columns(title=pl.format("The Tale {}", "story_id")))
    shown = rpg("show", "1").stdout
    assert "[Ana|ENT] gave [Ben Vell|NAME] [two|NUM] coins." in shown
    assert "- no_leading_name" in shown and "does not start with" in shown and "\x1b" not in shown
    story = rpg.json("show", "tale 1")
    assert story == rpg.json("show", "import:1")
    kept, *dropped = story["posts"][1]["sentences"]
    assert kept["reason"] is None and {sentence["reason"] for sentence in dropped} == {
        "no_leading_name"
    }
    assert "2 stories match" in rpg("show", "tale", exit_code=2).stderr
