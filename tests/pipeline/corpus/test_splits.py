from collections import Counter

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.corpus.building import build_release, table
from modeling.interest.release.event_order import training_stories
from pipeline.corpus.stages.splits import assign_splits, read_ledger
from tests.pipeline.corpus.games import babble, game, release_of, sheet, splits_of
from warehouse.errors import RpgError


def test_the_papers_proportions_hold_for_stories_with_actions():
    stories = {f"s:{number}": number < 1439 for number in range(1544)}
    splits = assign_splits(stories, {})
    acting = Counter(split for story, split in splits.items() if stories[story])
    assert acting == {"train": 1319, "dev": 20, "test": 100}
    assert splits.keys() == stories.keys()


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.booleans(), max_size=8), max_size=8))
def test_stories_stay_put_and_no_split_is_empty_as_a_home_grows(batches):
    stories, ledger = {}, {}
    for batch in batches:
        stories |= {f"s:{len(stories) + number}": acts for number, acts in enumerate(batch)}
        splits = assign_splits(stories, ledger)
        assert ledger.items() <= splits.items()
        assert assign_splits(dict(reversed(stories.items())), ledger) == splits
        assert assign_splits(stories, splits) == splits
        if sum(stories.values()) >= 3:
            assert {splits[story] for story, acts in stories.items() if acts} == {
                "train",
                "dev",
                "test",
            }
        ledger = splits


def test_the_ledger_keeps_splits_and_does_not_unsettle_the_version(home):
    first = release_of(home, [row for number in range(5) for row in game(number)])
    assert build_release(home).version == first.version
    grown = release_of(home, [row for number in range(5, 60) for row in game(number)])
    assert splits_of(first).items() < splits_of(grown).items()
    assert [grown.counts[f"{split}_stories"] for split in ("train", "dev", "test")] == [55, 1, 4]


@pytest.mark.parametrize("content", ["[]", '{"format_version": 1, "splits": {"s:1": "tset"}}', "{"])
def test_a_damaged_ledger_is_never_silently_replaced(tmp_path, content):
    (tmp_path / "splits.json").write_text(content)
    with pytest.raises(RpgError, match=r"splits\.json"):
        read_ledger(tmp_path / "splits.json")


def test_copies_of_held_out_text_leave_train_and_pretraining(home):
    first = release_of(home, [row for number in range(3) for row in game(number)])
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
    release = release_of(home, rows)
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
