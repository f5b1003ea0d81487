"""`rpg interest --ratings`, on ratings that are made to follow a known measure."""

import random

import polars as pl
import pytest

from benchmarks.corpus.building import build_assets
from benchmarks.importing.exports import Said, write_discord_csv
from modeling.interest.scoring import Scorer
from pipeline.importers import import_files
from tests.homes import games
from tests.releases import add
from tests.releases import games as games_of_three
from warehouse.artifacts import Store
from warehouse.releases.by_story import scan_table


def figures(found):
    return {row["measure"]: row for row in found["measures"]}


@pytest.fixture(scope="module")
def rated():
    """Posts as stories, liked for their length and for being unspecific."""
    texts = games(3).filter(tab="ic")["text"].unique(maintain_order=True)[:60]
    found = pl.DataFrame(
        [(r["words"], r["features"]["specificity"]) for r in Scorer().score(texts)],
        ["words", "specificity"],
        orient="row",
    )
    rating = (found["words"].rank() - found["specificity"].rank()) / 2
    return pl.DataFrame({"id": range(60), "text": texts, "rating": rating})


def test_length_is_removed_and_a_refit_follows_the_ratings(rpg, home, tmp_path, rated):
    rated.write_csv(tmp_path / "rated.csv")
    found = rpg.json("interest", "--ratings", tmp_path / "rated.csv", "--refit")
    specificity, words = (figures(found)[name] for name in ("specificity", "words"))
    assert specificity["low"] < specificity["without_length"] < min(specificity["high"], -0.9)
    assert specificity["spearman"] > specificity["without_length"]
    assert words["spearman"] > 0.3 and words["without_length"] is None
    refit = found["refit"]
    assert min(refit["weights"], key=refit["weights"].get) == "specificity"
    assert refit["cross_validated"]["without_length"] > 0.6 > refit["before"]["without_length"]

    assert (
        "--weights refit" in rpg("interest", "--ratings", tmp_path / "rated.csv", "--refit").stdout
    )
    assert Store(home).stored("interest_weights") == [refit["version"]]
    for name in ("refit", refit["version"], refit["path"]):
        again = rpg.json("interest", "--ratings", tmp_path / "rated.csv", "--weights", name)
        assert figures(again)["score"]["without_length"] > 0.6
    vaguest = rated.sort("rating")["id"][-1]
    (story,) = rpg.json(
        "interest", tmp_path / "rated.csv", "--weights", "refit", "--story", vaguest
    )
    assert story["parts"].keys() == {*refit["weights"], "fluency", "originality"}


def test_ratings_as_people_save_them_match_by_id(rpg, tmp_path, rated):
    rated.write_parquet(tmp_path / "both.parquet")
    rated.drop("rating").write_csv(tmp_path / "stories.csv")
    rows = [
        f"{n}.0;{rating + off}".replace(".", ",").replace(",", ".", 1)
        for n, _, rating in rated.rows()
        for off in (-1, 1)
    ]
    random.Random(0).shuffle(rows)
    (tmp_path / "stars.csv").write_text(
        "\n".join(["Our survey", "ID;Stars", *rows, "", "7;", "8;NA", "99;3"])
    )
    clean = rpg.json("interest", "--ratings", tmp_path / "both.parquet")
    flags = "--ratings", tmp_path / "stars.csv", "--rating-column", "Stars"
    messy = rpg.json("interest", tmp_path / "stories.csv", *flags)
    assert (messy["rated"], messy["unmatched"]) == (60, 1)
    assert [row["spearman"] for row in messy["measures"]] == [
        row["spearman"] for row in clean["measures"]
    ]


def test_reactions_and_ratings_of_the_corpus(rpg, home, tmp_path):
    said = [
        Said(
            60 * n,
            author,
            text,
            extra={"reactions": [{"emoji": {"name": "like"}, "count": len(text) // 20}]},
        )
        for n, (author, text) in enumerate(
            games(2).filter(tab="ic").select("author", "text").rows()
        )
    ]
    import_files(home, [write_discord_csv(tmp_path, said)], "chat")
    add(home, games_of_three(*range(1, 13)))
    found = rpg.json("interest", "--ratings", "like")
    assert found["unit"] == "post" and figures(found)["words"]["spearman"] > 0.8
    assert abs(figures(found)["score"]["without_length"]) < 0.3
    assert "reactions, like" in rpg("interest", "--ratings", "laugh", exit_code=2).stderr

    folder = build_assets(home, "interest_scores")["interest_scores"].path
    own_id = pl.col("story_id").str.strip_prefix("import:")
    for table, keys, unit in (("stories", [], "story"), ("scenes", ["scene"], "scene")):
        rows = scan_table(folder, table).select(own_id, *keys, rating="score").collect()
        rows.write_csv(tmp_path / "ratings.csv")
        found = rpg.json("interest", "--ratings", tmp_path / "ratings.csv")
        assert (found["unit"], found["rated"]) == (unit, rows.height)
        assert figures(found)["score"]["spearman"] == 1


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("text,stars\nHe ran home.,3\n", [], "--rating-column"),
        ("text,rating\nHe ran home.,good\n", [], "row 1 is not a number"),
        ("text,rating\nHe ran home.,3\n", [], "at least 10"),
        ("text,rating\nHe ran home.,3\n", ["--weights", "refit"], "no weights called refit"),
        ("text,rating\nHe ran home.,3\n", ["--story", "1"], "neither --story"),
    ],
)
def test_bad_ratings_are_explained(rpg, tmp_path, content, flags, message):
    (tmp_path / "a.csv").write_text(content)
    assert message in rpg("interest", "--ratings", tmp_path / "a.csv", *flags, exit_code=2).stderr
