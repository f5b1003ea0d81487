import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from modeling.lm.card import against_unigram
from modeling.lm.data.scored_text import write_scored_text
from modeling.lm.data.texts import Texts
from modeling.lm.evaluation.examples import example_generations
from modeling.lm.evaluation.gain import Comparison, side_gain
from modeling.lm.evaluation.perplexity import Evaluation
from modeling.lm.recipes import MODELS
from tests.modeling.lm.corpus import tiny, trained, write_release


@pytest.fixture
def models(model):
    return {name: model(name) for name in MODELS}


def twins(models):
    texts = {model.task.text for model in models.values()}
    return {t: Comparison([models[f"{t}-lms"]], [models[f"{t}-lm"]], f"{t}-lm") for t in texts}


def recorded(model, **changes):
    """The same weights, with another record of how they were trained."""
    other = replace(model, training=model.training | changes)
    other.network = model.network
    return other


def test_the_table_is_the_mean_of_the_stored_log_probabilities(models, matcher, texts, tmp_path):
    evaluation = Evaluation(texts)
    figures = evaluation.figures(models, twins(models), matcher)
    evaluation.write_log_probs(models, tmp_path / "tokens.parquet")
    tokens = pl.read_parquet(tmp_path / "tokens.parquet")
    assert {"<eos>", "<unk>"} < set(tokens["token"])
    assert "<bos>" not in tokens["token"]
    for name, split, mean in tokens.group_by("model", "split").agg(pl.mean("log_prob")).rows():
        assert figures["perplexity"][name][split] == pytest.approx(np.exp(-mean), rel=1e-4)
    test = {name: row["test"] for name, row in figures["perplexity"].items()}
    gain = figures["side_gain"]["action"]
    assert gain["gain"] == pytest.approx(1 - test["action-lms"] / test["action-lm"])
    assert gain["low"] < gain["gain"] < gain["high"]
    assert "and action-lm, the same network" in figures["notes"]["action_gain"]
    assert "table differs" not in figures["notes"]["action_gain"]
    assert figures["matching"]["chance"] == pytest.approx(1 / 3)
    assert figures["matching"]["accuracy"] > 0.8
    baselines = figures["baselines"]["action"]
    assert baselines["kneser_ney"]["test"] < baselines["unigram"]["test"]

    write_scored_text(texts.release, tmp_path)
    for name, table in (("action-lm", "actions"), ("char-lms", "descriptions")):
        lines = (tmp_path / f"{table}.test.txt").read_text().splitlines()
        scored = tokens.filter(model=name, split="test")
        assert " ".join(lines).split() == scored["token"].to_list()
        assert len(lines) == (scored["index"] == 0).sum()
        words = (tmp_path / f"{table}.vocabulary.txt").read_text().split()
        assert words == models[name].vocabulary.words


def test_a_loss_is_reported_and_seeds_that_disagree_widen_the_interval():
    tokens = np.full(20, 100)
    control = -4.0 * tokens[None]
    steady = side_gain(control - 10, control, tokens)
    assert steady["gain"] == pytest.approx(1 - np.exp(0.1)) == steady["low"]
    unsteady = side_gain(np.vstack([control - 30, control + 10]), control, tokens)
    assert unsteady["gain"] == pytest.approx(steady["gain"])
    assert unsteady["low"] < steady["low"] < 0 < unsteady["high"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"seed": 1}, "seeds are 1 and 0"), ({"cut_short": True, "steps": 143}, "after 143 and")],
)
def test_unequal_runs_give_no_gain(models, matcher, texts, changes, cause):
    models["action-lms"] = recorded(models["action-lms"], **changes)
    figures = Evaluation(texts).figures(models, twins(models), matcher)
    assert figures["side_gain"]["action"] is None
    assert cause in figures["notes"]["action_gain"]
    assert figures["side_gain"]["char"]["control_name"] == "char-lm"


def test_only_seeds_that_both_sides_have_are_compared(models, model):
    informed, control = models["action-lms"], models["action-lm"]
    runs = [recorded(informed, seed=1), informed], [control, recorded(control, seed=2)]
    assert Comparison(*runs, "").equal_runs() == Comparison([informed], [control], "")
    assert "settings" in Comparison([informed], [model("action-lm", "paper")], "").why_unequal()


def test_the_gain_is_of_the_characters_with_a_sheet(models, matcher, tmp_path):
    texts = Texts(write_release(tmp_path, has_sheet=lambda story, place: story < 3 and place == 0))
    figures = Evaluation(texts).figures(models, twins(models), matcher)
    gain, notes = figures["side_gain"]["action"], figures["notes"]
    assert (gain["characters"], gain["stories"], gain["low"]) == (3, 3, None)
    assert gain["gain"] > gain["overall_gain"]
    assert "3 test stories cannot tell" in notes["action_gain"]
    assert "table differs" in notes["action_gain"]
    assert "cannot be measured" in notes["matching"]


@pytest.mark.parametrize("recipe", ["best", "paper"])
def test_sheets_in_training_stories_alone_give_models_and_no_made_up_figure(
    models, matcher, tmp_path, recipe
):
    release = write_release(tmp_path, has_sheet=lambda story, place: story > 20 and place < 2)
    models["char-lms"] = trained(release, "char-lms", tiny(recipe, "char-lms", epochs=2))
    assert models["char-lms"].training["dev_perplexity"] is None
    passed, verdict = against_unigram(models["char-lms"])
    assert passed and "says nothing of new text" in verdict

    texts = Texts(release)
    evaluation = Evaluation(texts)
    figures = evaluation.figures(models, twins(models), matcher)
    evaluation.write_log_probs(models, tmp_path / "tokens.parquet")
    json.dumps([figures, example_generations(models, texts)], allow_nan=False)
    assert figures["perplexity"]["char-lms"]["test"] is None
    assert figures["baselines"]["char"]["kneser_ney"] == {"dev": None, "test": None}
    assert figures["perplexity"]["action-lms"]["test"] > 1
    assert figures["side_gain"] == {"action": None, "char": None}
    assert "The test stories have no sheets" in figures["notes"]["char_perplexity"]
