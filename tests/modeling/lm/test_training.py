import json
import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from benchmarks.language_models.agreement import FLOAT32_TOLERANCE, gaps, step_losses
from modeling.lm import load
from modeling.lm.data.texts import Texts
from modeling.lm.data.vocabulary import PretrainedVectors
from modeling.lm.devices import choose_device, first_free, reserved, threads_for
from modeling.lm.networks.noise import Draws
from modeling.lm.recipes import MODELS
from modeling.lm.training.options import DivergedError, TrainingOptions
from modeling.lm.training.trainer import Trainer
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
    run = TrainingOptions(device="cpu", checkpoint=checkpoint, checkpoint_seconds=0)
    broken = Trainer(
        MODELS["action-lms"], recipe, Texts(release), PretrainedVectors.read(release), run
    )
    with threads_for(recipe.hidden):  # as `train` does: threads change the order of sums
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
    *_, before, last = (point["dev_perplexity"] for point in record["curve"])
    assert last > 0.99 * before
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


@pytest.mark.parametrize("recipe", ["best", "paper"])
def test_a_model_of_format_1_gives_the_scores_that_it_gave(texts, recipe):
    """Commit 09c6c82 trained these on the tiny release, and recorded the scores."""
    folder = Path(__file__).with_name("format_1")
    then, model = json.loads((folder / "scores.json").read_bytes())[recipe], load(folder / recipe)
    scorer = model.scorer(texts.split("action", "test")[:12], texts.sides("action"), texts.lexicon)
    now = [values.sum() for values in scorer.log_probs()]
    assert now == pytest.approx(then["log_probs"], abs=1e-3)
    assert model.generate("ENT took", "ENT is a sailor") == then["generated"]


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


@pytest.mark.skipif(torch.cuda.is_available(), reason="Needs a machine on which CUDA fails.")
def test_a_gpu_that_is_counted_but_runs_nothing_is_passed_over(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with reserved("auto") as name:
        assert name == "cpu"
    assert "Not using cuda:0" in caplog.text
    with pytest.raises(InputError, match="fails on it"):
        choose_device("cuda")


def test_the_draws_are_those_of_splitmix64_however_they_are_taken():
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    at_once, singly = (Draws(1234567, torch.device("cpu")) for _ in range(2))
    for drawn in (at_once.bytes(24), torch.cat([singly.bytes(8) for _ in published])):
        assert drawn.numpy().view("uint64").tolist() == published


@pytest.mark.parametrize("recipe", ["best", "paper"])
def test_the_best_device_trains_step_by_step_as_the_cpu_does(release, texts, recipe):
    given = MODELS["action-lms"], tiny(recipe), texts, PretrainedVectors.read(release)
    assert gaps(*given, "auto").are_rounding


def test_the_agreement_check_notices_a_replay_that_repeats_its_draws(release, texts):
    def losses(*, stuck):
        given = MODELS["action-lms"], tiny("best"), texts, PretrainedVectors.read(release)
        with pytest.MonkeyPatch.context() as patch:
            if stuck:
                patch.setattr(Draws, "uniform", lambda draws: torch.tensor(0.5))
            return step_losses(Trainer(*given, TrainingOptions(device="cpu")))

    assert abs(losses(stuck=True) - losses(stuck=False)).max() > FLOAT32_TOLERANCE


def test_each_pass_of_pretraining_is_shorter_and_the_steps_are_kept_to(release, texts):
    def planned(**changes):
        given = tiny("best", **changes), texts, PretrainedVectors.read(release)
        return Trainer(MODELS["action-lm"], *given, TrainingOptions(device="cpu")).planned_steps

    none, one, two = (planned(pretraining_epochs=passes) for passes in range(3))
    assert one - none > two - one > 0
    assert none < planned(pretraining_epochs=2, steps=none + 10) <= none + 10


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
