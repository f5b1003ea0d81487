import json
import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from modeling.lm import load
from modeling.lm.data.texts import Texts
from modeling.lm.data.vocabulary import WordVectors
from modeling.lm.devices import choose_device, first_free
from modeling.lm.recipes import MODELS
from modeling.lm.training.trainer import DivergedError, Run, Trainer
from tests.modeling.lm.corpus import tiny, trained, write_release
from warehouse.errors import InputError, RpgError


def same_weights(one, other):
    pairs = zip(one.network.parameters(), other.network.parameters(), strict=True)
    return all(torch.equal(a, b) for a, b in pairs)


@pytest.mark.parametrize("recipe", ["best", "paper"])
@pytest.mark.parametrize("name", MODELS)
def test_every_model_beats_a_unigram_model(model, name, recipe):
    record = model(name, recipe).training
    assert record["dev_perplexity"] < record["unigram_dev_perplexity"] / 2
    assert record["dev_perplexity"] == min(point["dev_perplexity"] for point in record["curve"])


def test_a_seed_decides_the_weights_even_beside_other_trainings(release):
    recipe = tiny("best", epochs=0.3, pretraining_epochs=0)
    with ThreadPoolExecutor(3) as pool:
        runs = pool.map(lambda seed: trained(release, "action-lms", recipe, seed=seed), (1, 1, 2))
    first, again, other = runs
    assert same_weights(first, again)
    assert not same_weights(first, other)


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(release, model, tmp_path):
    checkpoint, said = tmp_path / "run.safetensors", []
    arguments, run = (release, "action-lms", tiny("best")), {"checkpoint": checkpoint}
    child = multiprocessing.get_context("spawn").Process(
        target=trained, args=arguments, kwargs=run | {"checkpoint_seconds": 0.1}
    )
    child.start()
    while child.is_alive() and not checkpoint.exists():
        time.sleep(0.01)
    child.kill()
    child.join()
    resumed = trained(*arguments, **run, report=said.append)
    assert 0 < int(said[0].removeprefix("resuming at step ")) < resumed.training["steps"]
    assert same_weights(resumed, model("action-lms"))


def test_a_run_resumes_after_an_evaluation_in_a_later_epoch(release, model, tmp_path):
    recipe, checkpoint = tiny("paper"), tmp_path / "run.safetensors"
    run = Run(device="cpu", checkpoint=checkpoint, checkpoint_seconds=0)
    broken = Trainer(MODELS["action-lms"], recipe, Texts(release), WordVectors.read(release), run)
    while not broken.progress.curve or broken.progress.step < broken.progress.best_step + 3:
        broken.advance()
    said = []
    resumed = trained(release, "action-lms", recipe, checkpoint=checkpoint, report=said.append)
    assert said[0] == f"resuming at step {broken.progress.step}"
    assert same_weights(resumed, model("action-lms", "paper"))


def test_a_damaged_checkpoint_is_ignored(release, tmp_path):
    recipe, checkpoint = tiny("paper", epochs=0.2), tmp_path / "run.safetensors"
    checkpoint.write_bytes(b"half a file")
    again = trained(release, "action-lms", recipe, checkpoint=checkpoint)
    assert same_weights(again, trained(release, "action-lms", recipe))


def test_minutes_cut_a_run_short_and_the_step_is_recorded(release):
    record = trained(release, "action-lm", tiny("best", epochs=1000), minutes=0.01).training
    assert record["cut_short"]
    assert record["curve"][-1]["step"] == record["steps"] < record["planned_steps"]


def test_training_stops_early_when_dev_stops_improving(release):
    recipe = tiny("paper", "char-lm", epochs=50, patience=1, learning_rate=0.1)
    record = trained(release, "char-lm", recipe).training
    assert record["kept_step"] == record["curve"][-2]["step"]
    assert len(record["curve"]) < 50


def test_a_run_that_diverges_fails(release):
    with pytest.raises(DivergedError, match="diverged"):
        trained(release, "action-lm", tiny("paper", "action-lm", learning_rate=1e4))


def test_too_little_text_says_so(tmp_path):
    release = write_release(tmp_path, stories=11)
    with pytest.raises(InputError, match="Too little text"):
        trained(release, "char-lm", tiny("best"))


@pytest.mark.parametrize("recipe", ["best", "paper"])
def test_a_saved_model_scores_the_same(model, texts, tmp_path, recipe):
    original = model("char-lms", recipe)
    original.save(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}
    given = texts.split("char", "test"), texts.sides("char"), texts.lexicon
    before, after = (m.scorer(*given).log_probs() for m in (original, load(tmp_path)))
    assert [values.tolist() for values in before] == [values.tolist() for values in after]


def test_a_damaged_missing_or_newer_model_names_the_cause(model, tmp_path):
    with pytest.raises(InputError, match="holds no model"):
        load(tmp_path)
    model("char-lm").save(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"\0" * 100)
    with pytest.raises(RpgError, match="damaged"):
        load(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        load(tmp_path)


@pytest.mark.parametrize(("name", "cause"), [("cuda:99", "not available"), ("tpu", "Unknown")])
def test_a_wrong_device_names_the_cause(name, cause):
    with pytest.raises(InputError, match=cause):
        choose_device(name)


def test_two_holders_never_share_a_device(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    devices, got = {"first": "a", "second": "b"}, []

    def third():
        with first_free(devices) as name:
            got.append(name)

    with first_free(devices) as one:
        with first_free(devices) as two:
            waiting = threading.Thread(target=third)
            waiting.start()
            waiting.join(0.3)
            assert (one, two, got) == ("first", "second", [])
        waiting.join()
    assert got == ["second"]
