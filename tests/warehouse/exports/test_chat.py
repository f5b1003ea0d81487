import shutil

import pytest

from tests.pipeline.corpus.games import release_of
from tests.warehouse.exports.test_formats import read_jsonl
from tests.warehouse.played import POSTS
from warehouse import open_release
from warehouse.errors import InputError
from warehouse.exports import export
from warehouse.exports.table_talk import may_hold_table_talk


def contents(example):
    return {message["role"]: message["content"] for message in example["messages"]}


def test_an_example_is_the_sheet_the_scene_and_the_post_without_table_talk(played, tmp_path):
    counts = export(played, "chat", tmp_path / "out").counts
    assert counts == {"train": 3, "dev": 3, "test": 3, "no_character": 6, "table_talk": 3}
    assert sum(counts.values()) == 3 * len(POSTS)
    examples = read_jsonl(tmp_path / "out/dev.jsonl")
    assert [example["post_id"] for example in examples] == [f"import:dev-{n}" for n in (1, 2, 5)]
    ana, tomas, _ = map(contents, examples)
    assert list(ana) == ["system", "user", "assistant"]
    assert ana["system"].startswith("You play Ana Roe")
    assert ana["system"].endswith("\n\nAge: 31\nShe mends nets and distrusts the tide.")
    assert ana["assistant"] == 'Ana lifted the lantern. "Who rang it last?"'
    assert tomas["system"] == "You play Tomas in a role-playing game. Write your next post."
    assert tomas["user"] == f"Narrator: {POSTS[0][1][0][2]}\n\nAna Roe: {ana['assistant']}"
    assert tomas["assistant"] == '"Nobody living," Tomas said.'


@pytest.mark.parametrize("limit", [60, 88, 90, 100, 200])
def test_no_example_passes_the_limit_and_no_target_is_cut(played, tmp_path, limit):
    export(played, "chat", tmp_path / "out", max_words=limit)
    examples = [contents(example) for example in read_jsonl(tmp_path / "out/train.jsonl")]
    assert max(len(" ".join(said.values()).split()) for said in examples) <= limit
    assert examples[-1]["assistant"].endswith("long way." if limit >= 90 else "Tomas said.")
    assert examples[-1]["user"].endswith("hit." if limit >= 90 else 'last?"')


def test_hugging_face_reads_the_splits_and_no_earlier_export_from_its_cache(
    played, tmp_path, offline
):
    import datasets

    export(played, "chat", tmp_path / "out")
    loaded = datasets.load_dataset(str(tmp_path / "out"))
    stories = {split: set(rows["story_id"]) for split, rows in loaded.items()}
    assert stories == {split: {f"import:{split}"} for split in ("train", "dev", "test")}
    shutil.rmtree(tmp_path / "out")
    export(played, "chat", tmp_path / "out", max_words=60)
    again = datasets.load_dataset(str(tmp_path / "out"))
    assert (len(loaded["dev"]), len(again["dev"])) == (3, 2)


def test_a_target_keeps_speech_apart_and_closes_up_after_an_aside(home, tmp_path):
    rows = [
        (1, "char", "ann", "Name: Rook Vale\nAge: 30\nPersonality: He is a patient man."),
        (1, "ic", "ann", "*Rook wipes the counter down.* That was the last one."),
        (1, "ic", "bob", "Borin raises his dented shield (AC 20 until next turn)."),
    ]
    export(open_release(release_of(home, rows).path), "chat", tmp_path / "out")
    rook, borin = map(contents, read_jsonl(tmp_path / "out/train.jsonl"))
    assert rook["assistant"] == '*Rook wipes the counter down.* "That was the last one."'
    assert rook["system"].endswith(
        "\n\nName: Rook Vale\nAge: 30\nPersonality: He is a patient man."
    )
    assert borin["assistant"] == "Borin raises his dented shield."


def test_a_release_without_segments_says_what_to_do(first_release, tmp_path):
    with pytest.raises(InputError, match="rpg build"):
        export(first_release, "chat", tmp_path / "out")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    [
        "She fires for 3d8 damage.",
        "He ducks. (Back on Monday, sorry)",
        "Stealth +11",
        "She ran.\nMove to the door",
        "He waits. Can we post again?",
    ],
)
def test_what_the_segments_missed_is_noticed(text):
    assert may_hold_table_talk([text], ["otter"], [set()]).all()


@pytest.mark.parametrize(
    "text",
    [
        '"Check the hatch," she said, and rolled aside.',
        "Dex smiles.",
        "I lift the lid. I see nothing.",
        "",
    ],
)
def test_story_is_not_taken_for_table_talk(text):
    assert not may_hold_table_talk([text], ["otter"], [{"dex", "holt"}]).any()


def test_a_name_excuses_a_word_in_its_own_story_alone():
    marked = may_hold_table_talk(["Dice is here."] * 2, ["otter", "moth"], [{"dice"}, set()])
    assert marked.tolist() == [False, True]
