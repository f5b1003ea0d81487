"""Generation, matching, evaluation, surprisal and tuning."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from modeling.lm.data.texts import Lexicon, Passage, Texts
from modeling.lm.data.vocabulary import WordVectors
from modeling.lm.evaluation.perplexity import Comparison, Evaluation, side_gain
from modeling.lm.generation import split_words
from modeling.lm.matching.casts import Cast, casts_of
from modeling.lm.matching.matcher import Matcher, train_matcher
from modeling.lm.matching.pairing import Matching, hits
from modeling.lm.recipes import MODELS
from modeling.lm.surprisal import write_surprisal
from modeling.lm.training.trainer import Run
from modeling.lm.training.tuning import Search, tune
from tests.modeling.lm.corpus import TRADES, tiny
from warehouse.errors import InputError


@pytest.fixture(scope="module")
def matcher(release):
    return train_matcher(Texts(release), WordVectors.read(release), 6, Run(device="cpu"))


@pytest.mark.parametrize("recipe", ["best", "paper"])
def test_greedy_generation_takes_the_word_that_scoring_likes_best(model, recipe):
    trained, context = model("action-lms", recipe), "ENT is a sailor. ENT likes the ship"
    prime = "ENT took the rope near NAME. ENT left the ship near NAME. ENT found the"
    word = trained.generate(prime, context, max_tokens=1).split()[-1]
    lexicon, words = Lexicon(), trained.vocabulary.words[3:]
    passages = [Passage(w, "", w, "", lexicon.encode(split_words(f"{prime} {w}"))) for w in words]
    sides = dict.fromkeys(words, lexicon.encode(split_words(context)))
    found = trained.scorer(passages, sides, lexicon).log_probs()
    assert word == words[np.argmax([values[-2] for values in found])]
    assert word in TRADES["sailor"]


def test_sampling_repeats_for_a_seed_and_a_tiny_top_p_is_greedy(model):
    def sample(**options):
        return model("action-lm").generate("ENT", sentences=3, max_tokens=40, **options)

    assert sample(temperature=1, seed=1) == sample(temperature=1, seed=1)
    assert len({sample(temperature=1, seed=seed) for seed in range(4)}) > 1
    assert sample(temperature=1, top_p=1e-6) == sample()
    assert sample().count(".") == 2


def test_generation_keeps_unknown_words_and_refuses_what_it_cannot_do(model):
    assert model("char-lm").generate("<bos> ENT's Zebra", max_tokens=1).startswith("ENT 's zebra")
    assert model("char-lm").generate("").startswith("ENT")
    with pytest.raises(InputError, match="reads no context"):
        model("char-lm").generate("ENT", "bow")
    with pytest.raises(InputError, match="top-p"):
        model("char-lm").generate("ENT", top_p=0)


def test_a_pair_scores_the_same_whatever_else_is_in_the_cast(matcher, texts, tmp_path):
    cast = casts_of(texts, "test")[0]
    matcher.save(tmp_path)
    (whole,) = matcher.scores([cast], texts.lexicon)
    (alone,) = Matcher.load(tmp_path).scores(
        [Cast(cast.actions[1:2], cast.sheets[2:])], texts.lexicon
    )
    assert alone[0, 0] == pytest.approx(whole[1, 2], abs=1e-3)


def test_matching_ranks_in_both_directions(model, matcher):
    matching = Matching(model("action-lms"), model("char-lms"), matcher)
    sheets = [
        split_words(f"ENT is a {trade}. ENT likes the {TRADES[trade][0]}")
        for trade in ("monk", "hunter", "smith")
    ]
    actions = [split_words(f"ENT took the {thing} near zyzzyva") for thing in ("hammer", "candle")]
    shares = matching.probabilities(actions, sheets)
    assert shares.argmax(axis=1).tolist() == [2, 0]
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert matching.probabilities(actions, sheets, reverse=True)[[0, 2]].argmax(1).tolist() == [
        1,
        0,
    ]
    assert matching.probabilities(actions, sheets, one_to_one=True).argmax(1).tolist() == [2, 0]


def test_a_tie_is_worth_only_chance():
    assert hits(np.zeros((4, 4))) == 1


def test_the_table_is_the_mean_of_the_stored_log_probabilities(model, matcher, texts, tmp_path):
    models = {name: model(name) for name in MODELS}
    pairs = {t: Comparison([models[f"{t}-lms"]], [models[f"{t}-lm"]]) for t in ("action", "char")}
    evaluation = Evaluation(texts)
    figures = evaluation.figures(models, pairs, matcher)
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
    assert figures["matching"]["chance"] == pytest.approx(1 / 3)
    assert figures["matching"]["accuracy"] > 0.8
    baselines = figures["baselines"]["action"]
    assert baselines["kneser_ney"]["test"] < baselines["unigram"]["test"]


def test_a_loss_is_reported_and_seeds_that_disagree_widen_the_interval():
    tokens = np.full(20, 100)
    control = -4.0 * tokens[None]
    steady = side_gain(control - 10, control, tokens)
    assert steady["gain"] == pytest.approx(1 - np.exp(0.1)) == steady["low"]
    unsteady = side_gain(np.vstack([control - 30, control + 10]), control, tokens)
    assert unsteady["gain"] == pytest.approx(steady["gain"])
    assert unsteady["low"] < steady["low"] < 0 < unsteady["high"]


def test_surprisal_is_higher_where_a_word_is_new(model, texts, tmp_path):
    write_surprisal(model("action-lms"), texts, tmp_path, print)
    posts, sentences = (pl.read_parquet(tmp_path / f"{n}.parquet") for n in ("posts", "sentences"))
    actions = pl.read_parquet(texts.release / "actions.parquet")
    assert (len(posts), len(sentences)) == (len(actions), actions["tokens"].list.len().sum())
    assert set(sentences["tokens"]) == {7}
    usual = actions.filter(pl.col("tokens").list.first().list.last() == "NAME")["post_id"]
    means = (
        posts.group_by(usual=pl.col("post_id").is_in(usual.implode()))
        .agg(pl.mean("surprisal"))
        .sort("usual")
    )
    assert means["surprisal"][0] > means["surprisal"][1] > 0


def test_tuning_starts_from_the_recipe_resumes_and_keeps_to_its_time(release, tmp_path):
    base = replace(tiny("paper", "char-lm"), epochs=0.2)
    search = Search(MODELS["char-lm"], base, release, release, Run(device="cpu"))
    with ThreadPoolExecutor(2) as pool:
        late = tune(search, tmp_path / "journal", pool, trials=9, minutes=1e-9)
        found = tune(search, tmp_path / "journal", pool, trials=3, minutes=9, at_once=2)
    assert late.choices == {name: getattr(base, name) for name in search.space}
    assert found.trials[:1] == late.trials
    assert len({str(trial) for trial in found.trials}) == 3
    assert found.dev_perplexity == min(trial["dev_perplexity"] for trial in found.trials)
