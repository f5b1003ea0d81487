"""The UI, the jobs, `rpg status` and the report agree on what is current and what is stale."""

from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from benchmarks.corpus.building import build_release
from modeling.vectors.sources import Source
from pipeline import pinning
from pipeline.build import build
from pipeline.plans.models.recipes import keep_tuned
from pipeline.versioning import flags
from tests.conftest import Rpg
from tests.homes import QUICK_TRAINING, add_games, games
from tests.pipeline.defs.ui import Ui, failures, metadata, states
from warehouse.artifacts import Store


def agreed(home):
    """The assets that are not fresh, once the sensor has had its turn."""
    Ui(home).tick("mirror_status")
    said = states(home)
    assert Ui(home).states() == said
    return {name for name, state in said.items() if state != "fresh"}


def notices(report):
    page = LexborHTMLParser(report.read_text(encoding="utf-8"))
    return {node.parent.id: node.text() for node in page.css("section > .notice.stale")}


def test_scores_are_made_with_the_vectors_that_their_version_names(home, rpg):
    add_games(home, 4)
    home.settings_file.write_text("[vectors]\nwidth = 8\nepochs = 1\n")
    rpg("interest", "--vectors", "corpus")
    add_games(home, 1, skip=4)
    for options in ([], ["--vectors", "default"]):
        rpg("interest", *options)
        scores, vectors = map(Store(home).current, ("interest_scores", "word_vectors"))
        assert scores.spec.inputs["word_vectors"] == vectors.version
        used = Source() if options else Source.trained(vectors.path)
        assert scores.details["vectors"] == used.name


def test_stages_that_were_not_built_from_each_other_make_no_release(whole):
    ui, before = Ui(whole), Store(whole).current("corpus")
    add_games(whole, 1, skip=8)
    assert ui.run(assets=["filtered_sentences"]).success
    (message,) = failures(ui.run(assets=["corpus"]))
    assert "normalized_tokens comes from another version of filtered_sentences" in message
    assert Store(whole).current("corpus") == before
    assert Rpg(whole).json("build")["counts"]["stories"] == 9


def test_another_recipe_s_model_does_not_pass_for_the_current_one(whole):
    ui, best = Ui(whole), Store(whole).current("char-lms-best")
    keep_tuned(whole, "char-lms", "best", {"dropout": 0.1})
    trained = metadata(ui.run(assets=["char_lms"], train={"recipe": "tuned"}))
    assert trained["char_lms"]["recipe"].value == "tuned"
    assert trained["char_lms"]["version"].value == Store(whole).current("char-lms-tuned").version

    page = ui.page("char_lms")
    assert (page.version, page.metadata["recipe"].value) == (best.version, "best")
    assert page.metadata["seed"].value == "0"
    assert metadata(ui.run(assets=["evaluation"]))["evaluation"]["reused"].value
    assert Store(whole).current("evaluation-best").spec.inputs["char-lms-best"] == best.version
    assert ui.states() == states(whole)

    whole.settings_file.write_text(QUICK_TRAINING + 'recipe = "tuned"\n')
    ui.tick("mirror_status")
    assert ui.page("char_lms").metadata["recipe"].value == "tuned"
    assert ui.states()["action_lm"] != "fresh" and states(whole)["action_lm"] == "missing"


def test_an_edited_setting_shows_on_reloading_without_the_sensor(whole):
    assert set(Ui(whole).states().values()) == {"fresh"}
    whole.settings_file.write_text(QUICK_TRAINING + "[corpus]\nmin_tokens = 7\n")
    assert Ui(whole).states() == states(whole)
    assert [name for name, state in states(whole).items() if state == "fresh"] == [
        "filtered_sentences"
    ]


def test_the_marks_follow_new_posts_and_a_pin(whole):
    rpg, first = Rpg(whole), Store(whole).current("corpus").version
    assert agreed(whole) == set()
    add_games(whole, 1, skip=8)
    assert agreed(whole) == set(states(whole))
    rpg("build")
    assert {"action_lm", "evaluation"} <= agreed(whole)
    pinning.pin(whole, first)
    assert {"interest_scores", "report"} <= (behind := agreed(whole))
    assert behind.isdisjoint({"word_vectors", "action_lm", "evaluation"})
    assert "Corrected 0" in Ui(whole).tick("mirror_status").skip_message


def test_what_a_forget_withdraws_is_no_longer_shown_and_its_flags_last(whole):
    build_release(whole, corpus={"min_tokens": 4})
    Rpg(whole)("forget", games(8).filter(tab="ic")["author"][-1], "--yes")
    assert Store(whole).current("corpus").spec.settings["min_tokens"] == 4
    assert states(whole)["action_lm"] == "missing"
    assert Ui(whole).states() == states(whole)


def test_flags_outlast_a_job_but_not_an_edit_or_the_model_s_own_button(whole):
    plain = Store(whole).current("char-lm-best").version
    flagged = Rpg(whole).json("train", "char-lm", "--seed", "7")["char-lm"]["version"]
    assert states(whole)["char_lm"] == "fresh"
    assert (Store(whole).current("char-lm-best").path / flags.FILE).exists()
    assert Ui(whole).run("retrain", assets=["char_lm"]).success
    assert build(whole, ["char_lm"], keep_flags=True).artifacts["char_lm"].version == flagged

    whole.settings_file.write_text(QUICK_TRAINING + "seed = 1\n")
    assert "setting seed changed" in Rpg(whole)("status").stdout
    whole.settings_file.write_text(QUICK_TRAINING)
    assert Store(whole).current("char-lm-best").version == flagged
    assert Ui(whole).run(assets=["char_lm"]).success
    assert Store(whole).current("char-lm-best").version == plain


def test_a_flag_lasts_on_a_version_that_the_file_first_asked_for(home, rpg):
    add_games(home, 3)
    home.settings_file.write_text("[corpus]\nmin_tokens = 7\n")
    version = rpg.json("build")["version"]
    home.settings_file.write_text("")
    assert states(home)["normalized_tokens"] == "stale"
    assert Ui(home).run(assets=["normalized_tokens"], corpus={"min_tokens": 7}).success
    assert states(home)["corpus"] == "fresh"
    assert rpg.json("build")["version"] != version


@pytest.mark.parametrize(
    ("change", "sections"),
    [
        (lambda home: add_games(home, 1, skip=8), {"corpus", "models", "stories"}),
        (lambda home: home.settings_file.write_text(QUICK_TRAINING + "seed = 1\n"), {"models"}),
    ],
    ids=["import", "setting"],
)
def test_each_stale_section_of_the_report_says_so(whole, change, sections):
    rpg, store = Rpg(whole), Store(whole)
    assert rpg("path", "report").stderr == ""
    assert notices(store.current("report").path / "report.html") == {}
    change(whole)
    assert "This page is stale" in rpg("path", "report").stderr
    said = rpg("report").stderr
    assert "evaluation" in said and "up to date" not in said
    assert notices(store.current("report").path / "report.html").keys() == sections


def test_a_report_of_a_recipe_that_was_not_evaluated_names_it(whole):
    page = Path(Rpg(whole).json("report", "--recipe", "paper")["path"]).read_text(encoding="utf-8")
    assert "No models of the recipe paper have been evaluated" in page
    assert "setting recipe changed" in Rpg(whole)("status").stdout


def test_a_plot_changes_no_artifact(whole, tmp_path):
    before = Store(whole).folders()
    story = games(1)["story_id"][0]
    Rpg(whole)("interest", "--story", story, "--plot", tmp_path / "g.svg", "--seed", 7)
    assert (tmp_path / "g.svg").exists() and Store(whole).folders() == before
