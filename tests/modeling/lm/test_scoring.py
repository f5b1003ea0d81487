from dataclasses import replace

import numpy as np
import pytest
import torch

from modeling.lm.data.documents import pretraining_documents, training_documents
from modeling.lm.data.selection import most_alike
from modeling.lm.data.texts import EOS, Lexicon, Passage, first_words
from modeling.lm.data.vocabulary import BOS, UNK, Vocabulary
from modeling.lm.evaluation.ngrams import kneser_ney_log_probs
from modeling.lm.matching.reading import log_probs_after
from modeling.lm.networks.base import Prediction
from modeling.lm.networks.softmax import SampledSoftmax, exact_log_probs
from modeling.lm.recipes import MODELS
from tests.modeling.lm.corpus import tiny

RECIPES = ["best", "paper"]


def scores(model, texts, passages, **options):
    sides = texts.sides(model.task.text)
    return model.scorer(passages, sides, texts.lexicon).log_probs(**options)


def test_the_vocabulary_comes_from_training_words_seen_twice(texts):
    vocabulary = Vocabulary.of(texts, "action")
    assert "bow" in vocabulary.words
    assert not [word for word in vocabulary.words if word.startswith(("dev", "test"))]
    assert min(vocabulary.counts[3:]) >= 2
    assert vocabulary.counts[UNK] > 0 == vocabulary.counts[BOS]
    assert sum(vocabulary.counts) == sum(len(p.codes) for p in texts.split("action", "train"))


@pytest.mark.parametrize(
    ("limit", "kept"),
    [(1, [5]), (2, [5, 6, EOS]), (3, [5, 6, EOS, 7]), (4, [5, 6, EOS, 7, 8, EOS])],
)
def test_a_limit_counts_words_and_ends_only_whole_sentences(limit, kept):
    assert first_words(np.array([5, 6, EOS, 7, 8, EOS]), limit).tolist() == kept


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_word_and_eos_is_scored_alike_at_any_batch_size(model, texts, recipe):
    passages = texts.split("action", "test")
    one, many = (scores(model("action-lms", recipe), texts, passages, batch_size=n) for n in (1, 5))
    assert [len(values) for values in one] == [len(p.codes) for p in passages]
    assert np.concatenate(one).max() < 0
    np.testing.assert_allclose(np.concatenate(one), np.concatenate(many), atol=1e-4)


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("place", [0, 5, 63])
def test_probabilities_sum_to_one_so_no_target_leaks(model, texts, recipe, place):
    """Place 63 is past the point where the pointer network's memory wraps around."""
    trained = model("action-lms", recipe)
    text = np.concatenate([p.codes for p in texts.split("action", "test")])[:80]
    character = texts.split("action", "test")[0].character_id
    sheet = texts.sides("action")[character]
    passages = []
    for number, word in enumerate(trained.vocabulary.words):
        codes = text.copy()
        codes[place] = texts.lexicon.code(word)
        passages.append(Passage(str(number), "", str(number), "", codes))
    sides = {passage.character_id: sheet for passage in passages}
    found = trained.scorer(passages, sides, texts.lexicon).log_probs()
    assert sum(np.exp(values[place]) for values in found) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_right_sheet_predicts_better_than_another(model, texts, recipe):
    passages, sides = texts.split("action", "test"), texts.sides("action")
    shifted = dict(zip(sides, [*sides.values()][1:], strict=False))
    trained = model("action-lms", recipe)
    right, wrong = (
        np.concatenate(trained.scorer(passages, given, texts.lexicon).log_probs()).mean()
        for given in (sides, shifted)
    )
    assert right > wrong + 0.02


def test_a_control_reads_the_same_training_text_and_nothing_held_out(texts):
    def tokens(documents):
        return sorted(code for document in documents for turn in document for code in turn.codes)

    informed = MODELS["action-lms"]
    control = replace(informed, conditioned=False)
    held_out = {c for word, c in texts.lexicon.codes.items() if word.startswith(("dev", "test"))}
    assert held_out
    for lay_out in (
        lambda task: training_documents(task, tiny("best"), texts),
        lambda task: pretraining_documents(task, texts),
    ):
        assert tokens(lay_out(control)) == tokens(lay_out(informed))
        assert not held_out & set(tokens(lay_out(informed)))
        assert all(len({turn.role for turn in document}) <= 1 for document in lay_out(control))


def test_selection_drops_dice_first_and_keeps_whole_sentences():
    lexicon = Lexicon()

    def passage(text):
        return Passage("", "", "", "", lexicon.encode([s.split() for s in text.split(". ")]))

    filtered = [passage("ENT drew her bow. ENT left the inn")]
    posts = [passage("she drew the bow. init NUM. she left"), passage("rolled NUM vs NUM")]
    (kept,) = most_alike(posts, filtered, 0.5)
    assert kept.codes.tolist() == passage("she drew the bow. she left").codes.tolist()
    assert most_alike(posts, filtered, 1) == posts


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_context_that_is_read_once_gives_the_scores_of_reading_it_each_time(model, texts, recipe):
    trained, random = model("action-lms", recipe), np.random.default_rng(0)
    words = np.concatenate([p.codes for p in texts.split("action", "train")])

    def some(least):
        return words[random.integers(300) :][: random.integers(least, 40)]

    readings = [(some(0), [some(1) for _ in range(random.integers(1, 4))]) for _ in range(55)]
    found = log_probs_after(trained, readings, texts.lexicon, 30)
    pairs = [(context, text) for context, given in readings for text in given]
    passages = [Passage(str(n), "", str(n), "", text) for n, (_, text) in enumerate(pairs)]
    sides = {str(n): context for n, (context, _) in enumerate(pairs)}
    plain = trained.scorer(passages, sides, texts.lexicon, 30).log_probs()
    gaps = np.concatenate([values for row in found for values in row]) - np.concatenate(plain)
    assert np.abs(gaps).mean() < 0.02  # bfloat16, where the CPU has it


def test_the_sampled_softmax_estimates_the_exact_sum_without_bias(model):
    trained, generator = model("action-lm", "paper"), torch.Generator().manual_seed(0)
    trained.network.requires_grad_(False)
    prediction = Prediction(0.2 * torch.randn(1, 6, 16, generator=generator))
    targets = torch.tensor([[0, 1, 4, 9, 15, len(trained.vocabulary) - 1]])
    sampler = SampledSoftmax(trained.vocabulary, 12, trained.device)
    starts = torch.rand(800, generator=generator)
    draws = [sampler.log_probs(trained.network, prediction, targets, s) for s in starts]
    exact = exact_log_probs(trained.network, prediction, targets)
    assert torch.stack(draws).std(0).min() > 0
    ratio = (exact - torch.stack(draws)).exp().mean(0)
    np.testing.assert_allclose(ratio, 1, atol=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_kneser_ney_is_a_distribution_after_any_context(seed):
    random, words = np.random.default_rng(seed), 9
    tokens = [word for word in range(words) if word != BOS]
    training = [random.choice(tokens[:-1], 40).astype(np.int32) for _ in range(6)]
    context = training[0][: 2 * seed]
    scored = [np.append(context, word).astype(np.int32) for word in tokens]
    found = kneser_ney_log_probs(training, scored, words)
    assert sum(np.exp(values[-1]) for values in found) == pytest.approx(1, abs=1e-5)


def test_kneser_ney_backs_off_to_words_that_follow_many_others():
    often_in_one_place, in_many_places, new_context = 4, 5, 12
    training = [[3, often_in_one_place, EOS]] * 9 + [[w, in_many_places, EOS] for w in range(6, 10)]
    scored = [[new_context, often_in_one_place], [new_context, in_many_places]]
    narrow, wide = kneser_ney_log_probs(*(np.array(x, np.int32) for x in (training, scored)), 13)
    assert wide[1] > narrow[1]
