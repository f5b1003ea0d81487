import json
import math

import pytest
import torch

from modeling.comparison import sources
from modeling.comparison.causal import CausalModel, Request, _windows
from modeling.comparison.sources import find_model
from tests.modeling.comparison.tiny import VOCABULARY, plain_bits, save_model
from warehouse.errors import InputError

OPENINGS = [
    "About ENT:\nShe mends nets, and distrusts the tide.\n\n",
    "About ENT:\nHe sings.\n\n",
    "",
]
TEXTS = ["ENT carried a lantern.", "“Naïve,” said NAME <s> 夜.", "X"]
REQUESTS = [Request(opening, "The story:\n", text) for opening in OPENINGS for text in TEXTS]


def bits(scores):
    return [score.bits for score in scores]


def opened(folder):
    return CausalModel(find_model(str(folder), folder), "cpu")


@pytest.mark.parametrize(
    ("kind", "config"),
    [("gpt2", {}), ("llama", {}), ("mistral", {"sliding_window": 24}), ("mamba", {})],
)
def test_sharing_an_opening_changes_no_score(tmp_path, kind, config):
    made = save_model(tmp_path, kind, **config)
    expected = [plain_bits(*made, r.opening + r.lead, r.text) for r in REQUESTS]
    assert bits(opened(tmp_path).scores(REQUESTS)) == pytest.approx(expected, rel=1e-4)
    assert kind == "mamba" or expected[0] != pytest.approx(expected[len(TEXTS)], rel=1e-4)


def test_an_opening_is_read_once(tmp_path):
    tokenizer, _ = save_model(tmp_path)
    model, read = opened(tmp_path), []
    model._network.register_forward_pre_hook(lambda _, given: read.append(given[0].shape[1]))
    list(model.scores(Request("long " * 100 + "\n", "So:\n", text) for text in TEXTS))
    assert sum(read) < 1.3 * len(tokenizer.encode("long " * 100))


def test_a_short_context_still_scores_every_token_once(tmp_path):
    tokenizer, network = save_model(tmp_path, context=16)
    torch.nn.init.zeros_(network.lm_head.weight)  # Every token is then as likely as any other.
    network.save_pretrained(tmp_path)
    scores = list(opened(tmp_path).scores(REQUESTS))
    sizes = [len(tokenizer.encode(r.text, split_special_tokens=True)) for r in REQUESTS]
    assert bits(scores) == pytest.approx([n * math.log2(VOCABULARY) for n in sizes])
    too_long = [1 + len(tokenizer.encode("".join(r))) > 16 for r in REQUESTS]
    assert [score.is_cut for score in scores] == too_long


@pytest.mark.parametrize(("size", "first", "context"), [(9, 4, 9), (10, 1, 4), (40, 30, 7)])
def test_windows_fit_and_give_each_token_all_the_context_that_they_can(size, first, context):
    windows = list(_windows(list(range(size)), first, context))
    assert [n for ids, scored in windows for n in ids[-scored:]] == list(range(first, size))
    assert all(scored < len(ids) == min(context, ids[-1] + 1) for ids, scored in windows)


def test_a_model_that_sees_ahead_is_refused(tmp_path):
    save_model(tmp_path, "bert")
    with pytest.raises(InputError, match="no causal model"):
        opened(tmp_path)


def test_a_model_s_own_code_is_never_run(tmp_path):
    save_model(tmp_path)
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    code = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": code}))
    with pytest.raises(InputError, match="without code of its own"):
        opened(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: [file.unlink() for file in folder.glob("tokenizer*")], "tokenizer"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "does not load"),
        (lambda folder: (folder / "config.json").unlink(), "no folder with a config.json"),
        (
            lambda folder: (file := folder / "config.json").write_text(
                file.read_text().replace('"n_layer": 2', '"n_layer": 3')
            ),
            "it lacks transformer.h.2",
        ),
    ],
)
def test_a_broken_folder_is_named(tmp_path, spoil, message):
    save_model(tmp_path)
    spoil(tmp_path)
    with pytest.raises(InputError, match=message):
        list(opened(tmp_path).scores(REQUESTS))


def test_without_the_extra_the_message_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\.\[compare\]"):
        find_model("any", tmp_path)
