from collections import Counter

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.corpus.building import build_release, table
from modeling.interest.release.event_order import training_stories
from pipeline.corpus.settings import CorpusSettings
from pipeline.corpus.stages import copies
from pipeline.corpus.stages.splits import assign_splits, ledger_file, read_ledger
from pipeline.plans import corpus as plans
from tests.pipeline.corpus.games import babble, game, release_of, sheet, splits_of
from warehouse.artifacts import ChecksFailedError
from warehouse.errors import RpgError


def deal(stories, ledger=None, **shares):
    return assign_splits(stories, ledger or {}, CorpusSettings(**shares))


def games(numbers):
    return [row for number in numbers for row in game(number)]


def test_the_papers_proportions_hold_for_stories_with_actions():
    stories = {f"s:{number}": number < 1439 for number in range(1544)}
    splits = deal(stories)
    acting = Counter(split for story, split in splits.items() if stories[story])
    assert acting == {"train": 1319, "dev": 20, "test": 100}
    assert splits.keys() == stories.keys()


@pytest.mark.parametrize(
    ("stories", "shares", "sizes"),
    [
        (14, {}, (9, 2, 3)),
        (44, {}, (30, 5, 9)),
        (200, {}, (170, 10, 20)),
        (44, {"dev_share": 0.25, "test_share": 0.5}, (11, 11, 22)),
        (44, {"dev_share": 0.001, "test_share": 0.001}, (42, 1, 1)),
    ],
)
def test_a_small_corpus_holds_out_more_unless_the_shares_are_set(stories, shares, sizes):
    dealt = Counter(deal({f"s:{number}": 50 for number in range(stories)}, **shares).values())
    assert (dealt["train"], dealt["dev"], dealt["test"]) == sizes


def test_neither_a_giant_nor_a_fragment_is_held_out_while_there_are_others():
    sizes = [5000] * 4 + [200] * 20 + [2] * 20
    stories = {f"s:{number}": size for number, size in enumerate(sizes)}
    assert {stories[story] for story, split in deal(stories).items() if split != "train"} == {200}


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.booleans(), max_size=8), max_size=8))
def test_stories_stay_put_and_no_split_is_empty_as_a_home_grows(batches):
    stories, ledger = {}, {}
    for batch in batches:
        stories |= {f"s:{len(stories) + number}": acts for number, acts in enumerate(batch)}
        splits = deal(stories, ledger)
        assert ledger.items() <= splits.items()
        assert deal(dict(reversed(stories.items())), ledger) == splits
        assert deal(stories, splits) == splits
        if sum(stories.values()) >= 3:
            assert {splits[story] for story, acts in stories.items() if acts} == {
                "train",
                "dev",
                "test",
            }
        ledger = splits


def test_the_ledger_keeps_splits_and_does_not_unsettle_the_version(home):
    first = release_of(home, games(range(5)))
    assert build_release(home).version == first.version
    grown = release_of(home, games(range(5, 60)))
    assert splits_of(first).items() < splits_of(grown).items()
    assert [grown.counts[f"{split}_stories"] for split in ("train", "dev", "test")] == [41, 7, 12]

    ledger_file(home).unlink()
    assert splits_of(grown) != deal(dict.fromkeys(splits_of(grown), 1))
    assert splits_of(grown).items() < splits_of(release_of(home, games([60]))).items()


def test_stories_move_only_in_a_new_deal(home, rpg):
    first = release_of(home, [*games(range(10)), (10, "ooc", "ann", "Who is in?")])
    home.settings_file.write_text("[corpus]\ntest_share = 0.01\n")
    assert splits_of(build_release(home)) == splits_of(first)
    rpg("splits", "--new-deal", input="n\n", exit_code=1)
    shown = rpg.json("splits")["splits"]
    assert [(each["stories"], each["stories_with_actions"]) for each in shown.values()] == [
        (8, 7),
        (1, 1),
        (2, 2),
    ]
    dealt = rpg.json("splits", "--new-deal", "--seed", 1, "--yes")
    assert dealt["moved"] and dealt["splits"]["test"]["stories"] == 1
    assert build_release(home).version == dealt["version"]


@pytest.mark.parametrize(
    ("fault", "told"), [("lost", "have no split"), ("moved", "left their"), ("copied", "also in")]
)
def test_the_check_of_the_splits_can_fail(home, monkeypatch, fault, told):
    ledger = splits_of(release_of(home, games(range(3))))
    planned = ledger | {"import:3": "train"}
    if fault == "lost":
        del planned["import:3"]
    elif fault == "moved":
        planned = dict.fromkeys(planned, "test")
    else:
        find = copies.find_copies
        monkeypatch.setattr(copies, "find_copies", lambda *arguments: find(*arguments).head(0))
    monkeypatch.setattr(plans, "planned_splits", lambda *arguments: planned)
    held = next(story for story, split in ledger.items() if split == "test")
    with pytest.raises(ChecksFailedError, match=f"splits failed.*disjoint_splits.*{told}"):
        release_of(home, game(3, about=f"She {babble(f'sheet {held[-1]}')}."))
    assert read_ledger(ledger_file(home)) == ledger


@pytest.mark.parametrize("content", ["[]", '{"format_version": 1, "splits": {"s:1": "tset"}}', "{"])
def test_a_damaged_ledger_is_never_silently_replaced(tmp_path, content):
    (tmp_path / "splits.json").write_text(content)
    with pytest.raises(RpgError, match=r"splits\.json"):
        read_ledger(tmp_path / "splits.json")


def test_copies_of_held_out_text_leave_train_and_pretraining(home):
    first = release_of(home, games(range(3)))
    held = next(story for story, split in splits_of(first).items() if split == "test")
    number = int(held.removeprefix("import:"))
    about, action = babble(f"sheet {number}"), babble(f"action {number}")
    edited = about.split()
    edited[12] = "changed"
    rows = [
        (10, "char", "bob", sheet("Bea Vell", f"She {about}.")),
        (11, "char", "bob", sheet("Ana", f"She {' '.join(edited)}.")),
        *game(12, action=f"Ana {action}."),
        (13, "ooc", "bob", f"I liked this bit. She {about}."),
        *game(14, about=f"She {about[:40]} {babble('other')}."),
    ]
    release = release_of(home, rows, corpus={"dev_share": 0.01, "test_share": 0.01})
    assert set(splits_of(release).values()) == {"train", "dev", "test"}
    copies = table(release, "copies")
    assert copies.select("story_id", "kind", "copy_of").rows() == [
        ("import:10", "description", f"{held}char0"),
        ("import:11", "description", f"{held}char0"),
        ("import:12", "action", f"{held}ic0"),
    ]
    assert [similarity == 1 for similarity in copies["similarity"]] == [True, False, True]
    described = set(table(release, "descriptions")["story_id"])
    assert {held, "import:14"} <= described and not {"import:10", "import:11"} & described
    sentences = table(release, "pretraining")["tokens"].explode()
    learned = sentences.list.join(" ").to_list()
    assert "i liked this bit" in learned
    assert not [sentence for sentence in learned if about[-60:] in sentence or action in sentence]
    assert table(release, "characters").filter(pl.col("story_id") == "import:10").height == 1
    ordered = set(training_stories(release.path)["story_id"])
    assert "import:14" in ordered and not {held, "import:12"} & ordered
