import csv
import json
import shutil

import pytest

from tests.warehouse.conftest import AWKWARD
from warehouse.errors import InputError
from warehouse.exports import FORMATS, export, remove_exports


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_json_lines_hold_every_row(release, tmp_path):
    export(release, "jsonl", tmp_path / "out")
    assert read_jsonl(tmp_path / "out/actions.jsonl") == release.table("actions").to_dicts()
    posts = read_jsonl(tmp_path / "out/posts.jsonl")
    assert [post["text"] for post in posts] == [post.text for post in release.posts()]
    assert min(post["posted_at"] for post in posts if post["posted_at"]) == "2016-03-02T14:00:00Z"
    card = (tmp_path / "out/README.md").read_text(encoding="utf-8")
    assert "writers' rights" in card and release.version in card and "data_files" not in card


def test_text_stays_text_in_csv(release, tmp_path):
    export(release, "csv", tmp_path / "out")
    with (tmp_path / "out/posts.csv").open(encoding="utf-8-sig", newline="") as file:
        talk = [row["text"] for row in csv.DictReader(file) if row["tab"] == "ooc"]
    assert not any(text.startswith(("=", "+", "-", "@")) for text in talk)
    assert [text.removeprefix("'") for text in talk] == AWKWARD
    with (tmp_path / "out/actions.csv").open(encoding="utf-8-sig", newline="") as file:
        tokens = [json.loads(row["tokens"]) for row in csv.DictReader(file)]
    assert tokens == [action.tokens for action in release.actions()]


def test_text_is_one_sentence_a_line(release, tmp_path):
    export(release, "text", tmp_path / "out")
    for split in ("train", "dev", "test"):
        lines = (tmp_path / f"out/actions.{split}.txt").read_text(encoding="utf-8").splitlines()
        assert lines == [" ".join(s) for action in release.actions(split) for s in action.tokens]
        assert lines


def test_each_convokit_conversation_is_one_tree(release, tmp_path):
    export(release, "convokit", tmp_path / "out")
    speakers = json.loads((tmp_path / "out/speakers.json").read_bytes())
    conversations = json.loads((tmp_path / "out/conversations.json").read_bytes())
    seen, roots = {}, []
    for utterance in read_jsonl(tmp_path / "out/utterances.jsonl"):
        assert utterance["speaker"] in speakers
        if utterance["reply-to"]:
            assert seen[utterance["reply-to"]] == utterance["conversation_id"]
        else:
            roots.append(utterance["conversation_id"])
        seen[utterance["id"]] = utterance["conversation_id"]
    assert roots == list(conversations) == [story.story_id for story in release.stories()]
    assert len(seen) == release.counts["posts"]


def test_convokit_speakers_can_be_characters(played, tmp_path):
    export(played, "convokit", tmp_path / "out", speakers="characters")
    speakers, index = (
        json.loads((tmp_path / f"out/{name}.json").read_bytes()) for name in ("speakers", "index")
    )
    _, *told = read_jsonl(tmp_path / "out/utterances.jsonl")[:5]
    who = ["master", "import:dev-ana", "import:dev-tom", "master"]
    assert [utterance["speaker"] for utterance in told] == who
    assert [segment["kind"] for segment in told[1]["meta"]["segments"]] == [
        "action",
        "ooc",
        "speech",
    ]
    assert speakers["import:dev-ana"]["meta"]["fields"] == {"age": "31"}
    assert speakers["import:dev-tom"]["meta"]["sheet"] is None
    assert index["speakers-index"].keys() == speakers["import:dev-tom"]["meta"].keys()
    assert index["utterances-index"].keys() == told[0]["meta"].keys()


@pytest.mark.parametrize("format_name", ["jsonl", "csv", "text", "convokit"])
def test_a_release_of_format_1_is_exported(first_release, tmp_path, format_name):
    files = export(first_release, format_name, tmp_path / "out").files
    assert any(b"lantern" in (tmp_path / "out" / name).read_bytes() for name in files)


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_damaged_part_stops_an_export(played, rpg, tmp_path, format_name):
    copy = shutil.copytree(played.path, tmp_path / "copy")
    part = next(copy.glob("posts.parquet/*"))
    part.write_bytes(part.read_bytes()[:-100])
    result = rpg("export", format_name, tmp_path / "out", "--release", copy, exit_code=1)
    assert f"{part} is damaged" in result.stderr
    assert not (tmp_path / "out").exists()


def test_an_export_overwrites_nothing(release, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for folder in (tmp_path, tmp_path / "notes.txt", release.path / "inside"):
        with pytest.raises(InputError, match="Name a"):
            export(release, "csv", folder)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_removing_exports_leaves_a_users_own_files(release, tmp_path):
    for name, format_name in (("a", "huggingface"), ("b", "text")):
        export(release, format_name, tmp_path / name)
    (tmp_path / "b/notes.txt").write_text("mine")
    remove_exports(tmp_path)
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "b", tmp_path / "b/notes.txt"]


def test_the_command_exports_the_named_release(release, rpg, tmp_path):
    answer = rpg.json("export", "text", tmp_path / "out", "--release", release.path)
    assert answer["release"] == release.version
    assert "actions.train.txt" in answer["files"]
    rpg("export", "text", tmp_path / "scored", "--scored", "--release", release.path)
    assert (tmp_path / "scored/actions.test.txt").read_text().endswith(" <eos>\n")
    assert "is for `rpg export text`" in rpg("export", "csv", "x", "--scored", exit_code=2).stderr
