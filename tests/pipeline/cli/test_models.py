"""The model commands on a small home, where runs are interrupted, unequal or short of sheets."""

from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from benchmarks.corpus.building import build_assets
from modeling.lm.training.trainer import Trainer
from pipeline.models.user_texts import read_entries
from tests.conftest import Rpg
from tests.homes import QUICK_TRAINING, add_games, games
from tests.releases import add
from warehouse import open_release
from warehouse.home import Home


@pytest.fixture(scope="module")
def rpg(tmp_path_factory):
    """Five games with no sheet, whose posts name their characters."""
    home = Home(tmp_path_factory.mktemp("sheetless") / "home")
    names = ["Ana", "Ben", "Cora", "Dov"]
    told = games(5).filter(tab="ic").select("story_id", "tab", "text").rows(named=True)
    for number, row in enumerate(told):
        name = names[number % len(names)]
        words = " ".join([w for w in row["text"].split() if w.isalpha() and w.islower()][:8])
        row |= {"author": f"w{name}7", "character": name, "text": f"{name} looked at {words}."}
    add(home, told)
    home.settings_file.write_text(QUICK_TRAINING)
    return Rpg(home)


def test_a_corpus_without_sheets_gives_action_models_and_says_what_it_cannot(rpg):
    trained = rpg("train")
    assert "char-lms-best is not trained" in trained.stdout
    figures = rpg.json("evaluate")
    assert list(figures["perplexity"]) == ["action-lm", "action-lms"]
    assert figures["side_gain"] == {"action": None}
    assert "too few sheets" in rpg("evaluate").stdout
    assert "too few sheets" in Path(rpg.json("report")["path"]).read_text(encoding="utf-8")
    character = next(open_release(rpg.home.root).characters())
    generated = rpg("generate", "action-lms", "--character", character.character_id)
    assert generated.stdout.startswith("ENT looked") and "has no sheet" in generated.stderr
    named = ("--character", character.character_id, "--prime", character.name)
    assert rpg("generate", "action-lms", *named).stdout.startswith(f"{character.name} looked")
    for command in ("train", "generate"):
        assert "0 tokens of sheets" in rpg(command, "char-lm", exit_code=2).stderr


def test_an_interrupted_runs_checkpoint_outlives_another_run_until_it_is_pruned(home, monkeypatch):
    def checkpoints():
        return list(home.work.glob("action-lm-best/*.safetensors"))

    def advance_until_saved(trainer):
        trainer.options = replace(trainer.options, checkpoint_seconds=0)
        advance(trainer)
        raise KeyboardInterrupt

    add_games(home, 4)
    home.settings_file.write_text(QUICK_TRAINING)
    advance = Trainer.advance
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "advance", advance_until_saved)
        build_assets(home, "action_lm", train={"epochs": 1000})
    [kept] = checkpoints()
    build_assets(home, "action_lm")
    assert checkpoints() == [kept]
    assert kept.stem in Rpg(home)("prune", "--dry-run").stdout
    Rpg(home)("prune", "--yes")
    assert checkpoints() == []


def test_rows_of_one_character_are_read_together_however_its_name_is_typed(tmp_path):
    rows = {"character": ["ANA", "Ben", "Ana ", "ana"], "text": ["Ana ran.", "Ben sat."] * 2}
    pl.DataFrame(rows).write_csv(tmp_path / "actions.csv")
    ana, ben = read_entries(tmp_path / "actions.csv", "action")
    assert (ana.label, ben.label) == ("Ana", "Ben")
    assert ana.tokens[:2] == [["ENT", "ran"]] * 2 and len(ana.tokens) == 3
