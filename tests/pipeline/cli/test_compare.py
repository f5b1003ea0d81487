import csv
import io
import shutil
from pathlib import Path

import polars as pl
import pytest
from selectolax.lexbor import LexborHTMLParser

from benchmarks.corpus.building import build_assets, build_release
from modeling.comparison import items as choosing
from modeling.comparison.items import choose_items
from modeling.comparison.predictions import read_predictions
from modeling.comparison.prompting import predict
from modeling.comparison.sources import find_model
from pipeline import pinning
from pipeline.web.report.page import ReportSources, render
from tests.modeling.comparison.tiny import plain_bits, save_model
from tests.pipeline.defs.ui import states
from tests.releases import add, game, games
from tests.warehouse.played import FORMAT_1_RELEASE
from warehouse import open_release
from warehouse.artifacts import Artifact, Outcome, Spec, Store
from warehouse.errors import InputError
from warehouse.home import Home


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Eight games of three characters, each with two posts."""
    home = Home(tmp_path_factory.mktemp("compare") / "home")
    add(home, games(*range(1, 9)))
    home.settings_file.write_text("[corpus]\ncopy_similarity = 1.0\n")
    build_release(home)
    return home


@pytest.fixture
def release(built, home):
    shutil.copytree(built.root, home.root, symlinks=True, dirs_exist_ok=True)
    return open_release(home.root)


def answers(release):
    """Two bits a byte with the right sheet, a fifth fewer than with another's; always right."""
    size = pl.col("text").str.len_bytes()
    posts = release.table("next_post").select(
        "item_id", bits=2.0 * size, bits_other_sheet=2.5 * size
    )
    return pl.concat(
        [posts, release.table("who_acted").select("item_id", choice="answer")], how="diagonal"
    )


def compared(home, file, rows, **settings):
    rows.write_csv(file)
    table = build_assets(home, "comparison", compare={"predictions": str(file), **settings})
    return table["comparison"]


def test_a_model_s_figures_are_those_of_a_plain_computation(release, rpg, tmp_path, monkeypatch):
    made = save_model(tmp_path / "tiny")
    monkeypatch.chdir(tmp_path)
    found = rpg.json("compare", "--model", "tiny", "--device", "cpu")

    def bits(sheet, scene, text):
        opening = f"About ENT:\n{sheet}\n\n" if sheet else ""
        return plain_bits(*made, f"{opening}The story:\n{scene + chr(10) if scene else ''}", text)

    posts, result = release.table("next_post").rows(named=True), found["next_post"]
    size = sum(len(post["text"].encode()) for post in posts)
    for sheet, figures in (
        ("sheet", result),
        ("other_sheet", result["other_sheet"]),
        ("", result["no_sheet"]),
    ):
        total = sum(bits(post.get(sheet), post["scene"], post["text"]) for post in posts)
        assert figures["bits_per_byte"] == pytest.approx(total / size, rel=1e-5)
    assert result["low"] < result["bits_per_byte"] < result["high"]
    hits = [
        it["sheets"][it["answer"]] == min(it["sheets"], key=lambda s: bits(s, "", it["actions"]))
        for it in release.table("who_acted").rows(named=True)
    ]
    assert found["who_acted"]["accuracy"] == pytest.approx(sum(hits) / len(hits))
    assert found["split"] == "folds" and "has seen them" in found["caveats"][0]

    # What is stored is itself a file of predictions.
    stored = Path(found["path"]) / "predictions.parquet"
    again = rpg.json("compare", "--predictions", stored)
    assert (again["next_post"], again["who_acted"]) == (result, found["who_acted"])
    assert rpg.json("compare", "--model", "tiny")["version"] == found["version"]
    rows = list(csv.DictReader(io.StringIO(rpg("compare", "--format", "csv").stdout)))
    assert [row["name"] for row in rows] == ["predictions.parquet", "tiny"]
    assert float(rows[1]["next_post_bits_per_byte"]) == result["bits_per_byte"]
    save_model(tmp_path / "tiny", seed=1)
    assert rpg.json("compare", "--model", "tiny", "--limit", 2)["next_post"]["stories"] == 2


def test_a_run_goes_on_from_what_was_scored_before(release, tmp_path):
    save_model(tmp_path / "tiny")

    def run(limit, checkpoint):
        said, models = [], dict.fromkeys(range(5), find_model("tiny", tmp_path))
        items = choose_items(release, "folds", limit)
        return predict(items, models, device="cpu", checkpoint=checkpoint, log=said.append)[
            0
        ], said[0]

    checkpoint = tmp_path / "scores.jsonl"
    assert run(1, checkpoint)[1] == "Scoring 6 texts."
    checkpoint.write_bytes(checkpoint.read_bytes()[:-5])
    (resumed, said), (whole, _) = run(2, checkpoint), run(2, tmp_path / "new")
    assert said == "Scoring 7 texts." and resumed.equals(whole)


def test_each_fold_is_scored_by_its_own_model(release, home, tmp_path):
    for fold in range(5):
        save_model(tmp_path / f"fold-{fold}", seed=fold)

    def bits(model):
        settings = {"model": str(tmp_path / model), "limit": 8, "clear": True}
        (result,) = build_assets(home, "comparison", compare=settings)["comparison"].details[
            "results"
        ]
        stored = Store(home).current(result["kind"]).path / "predictions.parquet"
        return pl.read_parquet(stored).join(release.table("next_post"), on="item_id"), result

    crossed, result = bits("fold-{fold}")
    fold = crossed["fold"][0]
    alone = crossed.join(bits(f"fold-{fold}")[0], on="item_id")
    assert (alone["bits"] == alone["bits_right"]).to_list() == (alone["fold"] == fold).to_list()
    assert alone["fold"].n_unique() > 1 and "model of its fold" in result["caveats"][0]


def test_predictions_give_the_figures_that_they_were_made_to(release, home, tmp_path, monkeypatch):
    (found,) = compared(home, tmp_path / "p.csv", answers(release)).details["results"]
    posts, lineups = found["next_post"], found["who_acted"]
    assert (posts["bits_per_byte"], posts["no_sheet"]) == (2, None)
    assert posts["other_sheet"]["gain"] == pytest.approx(0.2)
    assert posts["other_sheet"]["verdict"] == "helps" and "right sheet helps" in posts["note"]
    assert lineups["accuracy"] == 1 and "better than chance" in lineups["note"]
    # Each sheet shares one place with its own character's actions alone.
    assert (lineups["tfidf"], lineups["chance"]) == pytest.approx((1, 1 / 3))

    only_choices = answers(release).drop_nulls("choice")
    (found,) = compared(home, tmp_path / "p.csv", only_choices, split="test").details["results"]
    assert found["next_post"]["bits_per_byte"] is None
    assert "no predictions for next_post" in found["next_post"]["note"]
    assert "too few stories" in found["who_acted"]["note"] and found["caveats"] == []
    monkeypatch.setattr(choosing, "FEW_MATCHES", 3)
    monkeypatch.setattr(choosing, "MIN_RESAMPLED_STORIES", 1)
    assert choosing.default_split(release) == "test"


def first_is(column, value):
    cells = pl.col(column).cast(pl.String)
    is_first = cells.is_not_null() & (cells.is_not_null().cum_sum() == 1)
    return lambda rows: rows.with_columns(
        pl.when(is_first).then(pl.lit(value)).otherwise(cells).alias(column)
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.slice(1), r"lacks 1 of the \d+ items of next_post .* such as post-"),
        (lambda rows: pl.concat([rows.head(1), rows]), r"line 3: post-\w+ is also in line 2"),
        (lambda rows: rows.rename({"item_id": "id"}), "no column item_id"),
        (lambda rows: rows.head(0), "predicts none"),
        (lambda rows: rows.drop("bits"), "has no `bits`"),
        (first_is("item_id", "a secret"), r"line 2: release \w+ has no such item_id"),
        (first_is("bits", "-3"), "line 2: `bits` is negative"),
        (first_is("bits", "inf"), "line 2: `bits` is not a plain number"),
        (first_is("bits", "1,200"), "line 2: `bits` is not a plain number"),
        (first_is("bits_other_sheet", "NaN"), "line 2: .* has no `bits_other_sheet`"),
        (first_is("choice", "3"), "from 0 to 2"),
        (first_is("choice", "0.5"), "from 0 to 2"),
    ],
)
def test_a_mistake_in_predictions_is_named(built, tmp_path, spoil, message):
    release = open_release(built.root)
    spoil(answers(release)).write_csv(tmp_path / "p.csv")
    with pytest.raises(InputError, match=message) as raised:
        read_predictions(tmp_path / "p.csv", release, choose_items(release, "folds", None))
    assert "secret" not in str(raised.value)


def test_predictions_from_a_spreadsheet_read_the_same(built, tmp_path):
    release = open_release(built.root)
    rows, items = answers(release), choose_items(release, "folds", None)
    rows = rows.with_columns(pl.col("bits") + 0.125)
    rows.write_ndjson(tmp_path / "p.jsonl")
    typed = (
        rows.reverse().rename({"item_id": "Item ID"}).write_csv(separator=";", decimal_comma=True)
    )
    (tmp_path / "p.csv").write_text(f"My run\n\n{typed};;;\n", encoding="utf-8-sig")
    plain, saved = (read_predictions(tmp_path / n, release, items) for n in ("p.jsonl", "p.csv"))
    assert saved.equals(plain) and plain.height == rows.height


def test_results_last_without_their_file_and_stand_beside_ours(release, home, tmp_path):
    name = "<b>mine</b>"
    compared(home, tmp_path / "p.csv", answers(release), name=name)
    (tmp_path / "p.csv").unlink()
    assert states(home)["comparison"] == "fresh"
    add(home, game(9))
    made = build_assets(home, "comparison", "report")
    assert "not the one described above" in (made["report"].path / "report.html").read_text()

    matching = {"accuracy": 0.5, "tfidf": 0.4, "chance": 0.25, "characters": 4, "stories": 1}
    details = {"recipe": "best", "baselines": {}, "matching": matching}
    ours = Artifact(tmp_path, Spec("evaluation", 1, {"corpus": "r"}), Outcome({}, details), "v", {})
    page = LexborHTMLParser(render(ReportSources(evaluation=ours, comparison=made["comparison"])))
    header, *rows = ([cell.text() for cell in row.iter()] for row in page.css("#compared tr"))
    assert header == ["", name, "Our models (best)"]
    (acted,) = (row for row in rows if row[0] == "Who acted")
    assert acted[1].startswith("100.0% (") and acted[2] == "50.0%"


def test_forgetting_a_member_takes_their_items_and_the_results_on_them(
    release, home, rpg, tmp_path
):
    (result,) = compared(home, tmp_path / "p.csv", answers(release)).details["results"]
    assert release.table("who_acted")["sheets"].list.len().max() == 3
    rpg("forget", "moth77", "--yes")
    assert open_release(home.root).table("who_acted")["sheets"].list.len().max() == 2
    assert Store(home).stored(result["kind"]) == Store(home).stored("comparison") == []


def test_a_corpus_without_sheets_says_why_it_has_no_figures(home, rpg, tmp_path):
    add(home, [row for row in games(1, 2) if row["tab"] == "ic"])
    save_model(tmp_path / "tiny")
    found = rpg.json("compare", "--model", tmp_path / "tiny")
    assert found["next_post"]["bits_per_byte"] is found["who_acted"]["accuracy"] is None
    assert "both a sheet and actions" in found["who_acted"]["note"]


def test_a_release_from_before_the_tasks_says_how_to_get_them(release, home, rpg):
    old = Artifact.open(FORMAT_1_RELEASE)
    shutil.copytree(old.path, home.artifacts / "corpus" / old.version)
    pinning.pin(home, old.version)
    assert "rpg unpin" in rpg("compare", "--model", "./any", exit_code=2).stderr
    with pytest.raises(InputError, match="rpg build"):
        open_release(old.path).table("who_acted")
