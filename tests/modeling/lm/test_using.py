"""Generation, matching, surprisal and tuning."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from modeling.lm.data.texts import EOS, Lexicon, Passage
from modeling.lm.generation import repeats, split_words
from modeling.lm.matching.lineups import Lineup, lineups_of
from modeling.lm.matching.matcher import Matcher
from modeling.lm.matching.pairing import Matching, hits
from modeling.lm.recipes import MODELS
from modeling.lm.surprisal import write_surprisal
from modeling.lm.training.options import TrainingOptions
from modeling.lm.training.tuning import Search, tune
from pipeline.corpus.normalize import normal_form
from pipeline.models.plain_text import PlainTextModel
from tests.modeling.lm.corpus import TRADES, tiny
from warehouse.errors import InputError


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


def test_only_the_recipe_of_the_paper_repeats_itself(model):
    def trigrams(recipe):
        words = model("action-lm", recipe).continuation("ENT", sentences=6, max_tokens=60)
        return [it for it in zip(words, words[1:], words[2:], strict=False) if it[2] != "<eos>"]

    assert len(set(trigrams("best"))) == len(trigrams("best"))
    assert len(set(trigrams("paper"))) < len(trigrams("paper"))
    a, bit, of = 3, 4, 5
    assert set(repeats([a, bit, of, a])) == {a, bit}
    assert repeats([a, bit, EOS, a]) == [a]


def test_a_name_in_the_prime_is_understood_and_given_back(model):
    trained, sheet = model("action-lms"), "Name: Ana Roe\nAna is a sailor. Ana likes the ship."
    plain = PlainTextModel(trained)
    tokens = trained.generate("ENT took the", normal_form(sheet, "Ana Roe"), sentences=2)
    first, second = tokens.split(". ")
    assert second.startswith("ENT ")
    expected = f"{first}. {second}.".replace("ENT", "Ana")
    assert plain.generate("Ana took the", sheet, sentences=2) == expected
    assert plain.generate("ENT took the", sheet, sentences=2) == tokens
    assert plain.generate("Ana saw Bo!", sheet).startswith("Ana saw Bo! Ana ")
    assert plain.generate("", sheet).startswith("Ana Roe ")


def test_any_text_is_scored_as_the_corpus_would_have_it(model):
    plain, text = PlainTextModel(model("action-lms")), "Ana took the rope near Bo. Ana yodelled!"
    sailor, monk = (plain.score(text, f"Ana is a {it}.", "Ana") for it in ("sailor", "monk"))
    assert " ".join(sailor.tokens) == "ENT took the rope near NAME <eos> ENT <unk> <eos>"
    assert sailor.log_probs[3] > monk.log_probs[3]
    assert sailor.perplexity == pytest.approx(np.exp(-sailor.log_probs.mean()))
    assert len(plain.score("Ana took the rope. " * 200, name="Ana").tokens) == 1000
    with pytest.raises(InputError, match="no words"):
        plain.score("...")


def test_a_pair_scores_the_same_whatever_else_is_in_the_cast(matcher, texts, tmp_path):
    lineup = lineups_of(texts, "test")[0]
    matcher.save(tmp_path)
    (whole,) = matcher.scores([lineup], texts.lexicon)
    (alone,) = Matcher.load(tmp_path).scores(
        [Lineup(lineup.actions[1:2], lineup.sheets[2:])], texts.lexicon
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
    search = Search(MODELS["char-lm"], base, release, release, TrainingOptions(device="cpu"))
    with ThreadPoolExecutor(2) as pool:
        late = tune(search, tmp_path / "journal", pool, trials=9, minutes=1e-9)
        found = tune(search, tmp_path / "journal", pool, trials=3, minutes=9, at_once=2)
    assert late.choices == {name: getattr(base, name) for name in search.space}
    assert found.trials[:1] == late.trials
    assert len({str(trial) for trial in found.trials}) == 3
    assert found.dev_perplexity == min(trial["dev_perplexity"] for trial in found.trials)
