"""The benchmarks' targets, on data that people labelled and on the recorded site."""

import polars as pl

from benchmarks.corpus import prose, roleplay, site, text
from benchmarks.corpus.building import build_release, table
from benchmarks.corpus.scoring import f1


def test_characters_and_segments_on_the_real_forum(shared, tmp_path):
    figures = roleplay.forum_figures(shared / "data/roleplay", tmp_path)
    targets = {"cast": 0.96, "sheets": 0.92, "action": 0.90, "own_speech": 0.93, "ooc": 0.92}
    for name, target in targets.items():
        assert figures["all games"][name]["f1"] >= target, name
    assert figures["story words kept as actions"] >= 0.05


def test_labelled_chat_reaches_its_characters(shared, tmp_path):
    assert roleplay.chat_reached(shared / "data/roleplay", tmp_path) >= 0.97


def test_names_in_litbank(shared):
    held_out = text.documents(shared / "data/litbank/names.jsonl")["held-out"]
    assert text.name_scores(held_out, text.our_names)["F1"] >= 0.86


def test_sentences_in_gum(shared):
    held_out = text.documents(shared / "data/gum_fiction/docs.jsonl")["held-out"]
    assert text.sentence_scores(held_out, text.our_sentences)["F1"] >= 0.97


def test_names_from_prose_sheets(shared):
    posts = pl.read_parquet(shared / "data/wookieepedia/posts.parquet")
    sheets = posts.filter(pl.col("story_id") % 8 == 1, tab="char")
    assert prose.scores(prose.with_found_names(sheets), "name")["exact"] >= 0.85


def test_characters_and_actions_on_the_recorded_site(shared, home):
    truth = site.load_recording(shared / "site/t0", home)
    release = build_release(home)
    characters, actions = site.right_answers(truth, table(release, "posts"))
    found_characters, found_actions = site.our_answers(release.path)
    assert f1(found_characters, characters)["F1"] >= 0.97
    assert site.attribution(found_actions, actions, truth)["F1"] >= 0.98
