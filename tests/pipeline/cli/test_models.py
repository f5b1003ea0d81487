"""The model commands on a small home, where runs are interrupted, unequal or short of sheets."""

from dataclasses import replace

import polars as pl
import pytest

from benchmarks.corpus.building import build_assets
from modeling.lm.training.trainer import Trainer
from pipeline.models.user_texts import read_entries
from tests.conftest import Rpg
from tests.homes import QUICK_TRAINING, add_games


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
