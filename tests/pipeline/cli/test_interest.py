import json
import shutil
import subprocess
import sys

import polars as pl
import pytest

from benchmarks.corpus.building import build_assets
from modeling.interest import scoring
from modeling.interest.records import FIGURES
from modeling.interest.scoring import Scorer, score_story
from modeling.vectors.english import english
from pipeline.importers import import_files
from rpg_crawler.sample.games import sample_posts
from tests.modeling.interest.stories import PAYOFF, PLAIN, SETUP, SPANISH, planted
from warehouse.home import Home

TEXTS = [planted(SETUP, PAYOFF), SPANISH, 'He said, "Stop!"\nShe stopped; it was late.', PLAIN]


def add(home, posts):
    posts.write_parquet(home.root / "posts.parquet")
    import_files(home, [home.root / "posts.parquet"], "import", {})


def run_steps(home, **vectors):
    return build_assets(home, "interest_scores", vectors=vectors)


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("scored"))
    posts = sample_posts().filter(pl.col("story_id") <= 1008)
    talk = pl.when(pl.col("position") == 3).then(pl.lit("\n((Stealth 1d20+4 = 17, guys.))"))
    posts = posts.with_columns(text=pl.col("text") + talk.fill_null(""))
    add(home, posts.filter((pl.col("story_id") != 1008) | (pl.col("tab") != "ic")))
    run_steps(home)
    return home


@pytest.fixture
def built(scored, home):
    shutil.copytree(scored.root, home.root, symlinks=True, dirs_exist_ok=True)
    return run_steps(home)


@pytest.fixture
def story(tmp_path):
    (tmp_path / "story.txt").write_text(TEXTS[0], encoding="utf-8")
    return tmp_path / "story.txt"


@pytest.mark.parametrize("writer", ["write_parquet", "write_csv", "write_ndjson"])
def test_a_table_gives_one_record_a_row_in_order(rpg, tmp_path, writer):
    path = tmp_path / f"stories.{writer.removeprefix('write_')}"
    getattr(pl.DataFrame({"Id": list("abcd"), "Text": TEXTS}), writer)(path)
    expected = zip("abcd", Scorer().score(TEXTS), strict=True)
    assert rpg.json("interest", path) == [
        {"row": row, "id": name} | record for row, (name, record) in enumerate(expected, 1)
    ]
    assert "does not look like English" in rpg("interest", path).stdout
    assert [found["id"] for found in rpg.json("interest", path, "--story", "c")] == ["c"]


def test_rows_are_grouped_and_spread_over_workers(rpg, tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "BATCH_CHARACTERS", 300)
    pl.DataFrame({"game": [2, 1, 2], "text": [SETUP, PLAIN, PAYOFF]}).write_csv(tmp_path / "a.csv")
    first, second = rpg.json("interest", tmp_path / "a.csv", "--group-by", "game")
    assert (first["game"], first["sentences"], second["game"]) == ("2", 2, "1")
    assert second["score"] == score_story(PLAIN)["score"]


def test_one_story_is_described_and_its_plot_repeats(rpg, story, tmp_path):
    plots = [tmp_path / f"{n}.svg" for n in range(3)]
    for path, seed in zip(plots, (1, 1, 2), strict=True):
        shown = rpg("interest", story, "--plot", path, "--seed", seed).stdout
    assert f"Set-up:  [2] {SETUP}" in shown and f"Pay-off: [13] {PAYOFF}" in shown
    assert plots[0].read_bytes() == plots[1].read_bytes() != plots[2].read_bytes()
    assert "revolver" in plots[0].read_text(encoding="utf-8")


def test_standard_input_is_scored_without_the_slow_libraries(home):
    program = (
        "import sys; from pipeline.cli.main import main; main(standalone_mode=False);"
        "assert not {'spacy', 'torch', 'dagster', 'gensim', 'sklearn'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", program, "interest", "-", "--json", "--home", home.root]
    done = subprocess.run(command, input=PLAIN, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) == [score_story(PLAIN)]


@pytest.mark.parametrize(
    ("name", "content", "flags", "message"),
    [
        ("a.csv", b"id,body\n1,Hello\n", [], "no column 'text'"),
        ("a.txt", b"caf\xe9 au lait", [], "Save the file as UTF-8"),
        ("a.docx", b"PK\x03\x04\x14\x00\x01", [], "not plain text"),
        ("a.xlsx", b"PK\x03\x04\x14\x00\xb1", [], "not a readable Excel workbook"),
        ("a.txt", b"", ["--plot", "a.png"], "nothing to plot"),
        ("a.txt", b"He ran home.", ["--plot", "a.doc"], "must end in .png"),
        ("a.txt", b"He ran home.", ["--story", "7"], "No story has"),
        ("a.txt", b"He ran home.", ["--vectors", "corpus"], "No vectors have been trained"),
    ],
)
def test_bad_input_is_explained(rpg, tmp_path, name, content, flags, message):
    (tmp_path / name).write_bytes(content)
    assert message in rpg("interest", tmp_path / name, *flags, exit_code=2).stderr


def test_specify_takes_words_and_details(rpg, story):
    found = rpg.json(
        "specify", story, "--word", "cart=wagon,sonnet", "--detail", "Crows stole grain"
    )
    assert {choice["kind"] for choice in found["choices"]} == {"word", "detail"}
    assert found["score"] >= found["plain_score"] and "sonnet" not in found["text"]
    assert "unrelated to 'cart'" in rpg("specify", story, "--word", "cart=sonnet").stdout


def test_the_asset_the_command_and_the_function_agree(rpg, built, tmp_path):
    posts = pl.read_parquet(built["corpus"].path / "posts.parquet").filter(tab="ic")
    posts = posts.sort("story_id", maintain_order=True)
    posts.write_parquet(tmp_path / "ic.parquet")
    from_file = rpg.json("interest", tmp_path / "ic.parquet", "--group-by", "story_id")
    *from_asset, silent = rpg.json("interest")
    assert silent["reason"] == "the story has no in-character posts"
    folder = built["interest_scores"].path
    texts = posts.group_by("story_id", maintain_order=True).agg("text")
    from_python = Scorer(event_order=folder).score(texts["text"].to_list())
    assert not any("stealth" in story["keywords"] for story in from_asset)
    assert len(from_asset) == 7 and any(story["pairs"] for story in from_asset)
    for stored, *others in zip(from_asset, from_file, from_python, strict=True):
        assert None not in [stored[name] for name in FIGURES]
        for other in others:
            for name in (*FIGURES, "keywords", "clusters", "curve", "parts", "explanation"):
                assert stored[name] == other[name], name

    rows = pl.read_parquet(folder / "posts.parquet")
    assert rows["post_id"].to_list() == posts["post_id"].to_list()
    for stored in from_asset:
        own = rows.filter(story_id=stored["story_id"])
        assert own["words"].sum() == stored["words"]
        setups = [pair["setup"] for pair in stored["pairs"]]
        assert own.filter("has_setup")["post_id"].to_list() == [s["post_id"] for s in setups[:1]]
        for quoted in (*setups, *stored["peaks"]):
            (post,) = own.filter(post_id=quoted["post_id"]).to_dicts()
            assert 0 <= quoted["sentence"] - post["first_sentence"] < post["sentences"]
            text = posts.filter(post_id=quoted["post_id"])["text"].item()
            assert text[quoted["start"] : quoted["end"]] == quoted["text"]
        in_scenes = [
            (post, scene["scene"]) for scene in stored["scenes"] for post in scene["post_ids"]
        ]
        assert in_scenes == own.select("post_id", "scene").rows()
    assert (folder / "tsne.png").stat().st_size < 100_000


def test_the_vectors_artifact_holds_the_corpus_and_names_its_source(built):
    vectors = pl.read_parquet(built["word_vectors"].path / "vectors.parquet")
    assert vectors["vector"].dtype == pl.Array(pl.Float32, 300)
    assert vectors.filter(pl.col("word").is_in(["the", "sword"]))["stop"].to_list() == [True, False]
    assert built["word_vectors"].counts["token_coverage"] > 0.95
    assert built["word_vectors"].details["vectors"] == "en_core_web_lg-3.8.0"


@pytest.mark.parametrize("source", ["corpus", "glove.txt"])
def test_other_vectors_change_the_measures_but_not_the_score(rpg, home, built, story, source):
    table = english().vectors
    rows = zip(table.words[:8000], table.matrix[:8000, :20].round(3).tolist(), strict=True)
    lines = (f"{word} {' '.join(map(str, row))}\n" for word, row in rows if word.isalpha())
    (home.root / "glove.txt").write_text("".join(lines), encoding="utf-8")
    home.settings_file.write_text(f'[vectors]\nsource = "{source}"\nwidth = 20\nepochs = 2\n')
    other = run_steps(home)
    assert other["word_vectors"].counts["width"] == 20
    assert source.replace("corpus", "word2vec") in other["interest_scores"].details["vectors"]
    before, after = (
        pl.read_parquet(artifacts["interest_scores"].path / "stories.parquet")
        for artifacts in (built, other)
    )
    assert before["score"].equals(after["score"])
    assert not before["unexpectedness"].equals(after["unexpectedness"])
    (found,), default = rpg.json("interest", story), score_story(TEXTS[0])
    assert found["score"] == default["score"] and found["curve"] != default["curve"]
