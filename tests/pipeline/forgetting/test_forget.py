import json

import dagster as dg
import polars as pl
import pytest

from benchmarks.releases.decoding import holders
from pipeline.forgetting import removal as forgetting
from pipeline.forgetting import steps
from pipeline.history.instance import open_instance
from pipeline.settings import load_settings
from rpg_crawler.sample.server import SampleForum
from tests.pipeline.forgetting.homes import recrawl, texts
from tests.releases import add, build, game, games, write_jsonl
from warehouse import open_release
from warehouse.artifacts import Outcome, Spec, Store
from warehouse.errors import InputError, RpgError
from warehouse.exports import export
from warehouse.members.forgotten import ForgetList
from warehouse.members.secret import key_id, keyed_digest, pseudonym_key
from warehouse.releases.versions import everything, label

SHEET = "Name: Quillon Varn\nQuillon is a zephyrine cartographer with a fear of moths."
ACTION = "Quillon unrolled the vermiculate chart and weighted it with a gyrostat."
# Words that only they wrote, and their names.
THEIRS = ["zephyrine", "vermiculate", "gyrostat", "palimpsest", "xanthic", "Wren Hale", "wren-hale"]


def their_posts(author="Wren Hale"):
    rows = [
        (1, "char", 1001, author, SHEET),
        (1, "ic", 1002, author, ACTION),
        (1, "ooc", 1003, "moth77", f"Before.\n[quote=@{author}]{ACTION}[/quote]\nWell played!"),
        (1, "ooc", 1004, "moth77", f"Over to you, [@{author}], when ready."),
        (1, "ooc", 1005, "Lady Ash", f"[quote]{ACTION[8:]}[/quote]\nNo source on this one."),
    ]
    return [
        dict(zip(("story_id", "tab", "post_id", "author", "text"), r, strict=True)) for r in rows
    ]


def test_after_forget_and_a_full_recrawl_no_file_holds_them(home, rpg, tmp_path):
    others = games(1, 2, 3)
    with SampleForum(pl.DataFrame(others + their_posts("Old Wren")).drop("posted_at")) as forum:
        board = forum.board
        theirs = board.add_topic("A game of maps", "Old Wren")
        board.add_post(theirs, "ic", "Old Wren", "Welcome to the palimpsest.", zeroth=True)
        board.add_post(theirs, "ic", "moth77", "Glad to join this one.")
        edited = board.add_post(2, "ooc", "Old Wren", "A xanthic first draft.")
        recrawl(home, forum)
        build(home)
        board.rename_member("Old Wren", "Wren Hale")
        board.edit_post(edited, "A second draft.")
        recrawl(home, forum, full=True)
        old = build(home)
        rpg("pin", old.version)
        export(open_release(home.root), "csv", home.root / "shared" / "csv")
        for folder in (home.work, home.cache):
            (folder / "kind").mkdir(parents=True)
            (folder / "kind" / f"{old.version}.safetensors").write_text(ACTION)
        # A refused import leaves a file name in Dagster's history.
        bad = write_jsonl(tmp_path / "from wren-hale.jsonl", [game(9)[0] | {"tab": "gyrostat"}])
        rpg("import", bad, exit_code=2)
        found = holders(home.root, *THEIRS)
        assert set(found) == set(THEIRS)
        places = {name.split("/")[0] for name in found["gyrostat"]}
        assert places >= {"raw", "archive", "artifacts", "work", "cache", "shared"}
        assert any(name.startswith("dagster/") for name in found["wren-hale"])

        done = rpg.json("forget", "wren hale", "--yes")
        assert (done["posts"], done["games_run"], done["redacted_posts"]) == ({"guild": 4}, 1, 3)
        assert holders(home.root, *THEIRS, "Old Wren", "old-wren") == {}
        assert load_settings(home).pipeline.release is None

        board.rename_member("Wren Hale", "Newer Wren")
        board.add_post(3, "ic", "Newer Wren", "Back again with a quincunx.")
        board.add_post(3, "ooc", "moth77", "[quote=@Newer Wren]a quincunx[/quote]\nNice.")
        recrawl(home, forum, full=True)
    new = build(home)
    assert holders(home.root, *THEIRS, "quincunx", "Old Wren", "Newer Wren", "newer-wren") == {}
    released = {post.text.replace("\n\n", "\n") for post in open_release(new.path).posts()}
    assert released == {row["text"] for row in others} | {
        "Before.\nWell played!",
        "Over to you, @member, when ready.",
        "No source on this one.",
        "Glad to join this one.",
        "Nice.",
    }


def test_it_shows_what_will_go_and_asks(home, rpg):
    add(home, games(1, 2, 3) + their_posts())
    release, before = build(home), texts(home)
    asked = rpg("forget", "Wren Hale", input="n\n", exit_code=1).stderr
    assert "2 in import" in asked and "redacted: 3" in asked and label(release) in asked
    assert "Did you mean Wren Hale?" in rpg("forget", "Wren Hail", "--yes", exit_code=2).stderr
    assert texts(home) == before and not ForgetList.load(home) and not release.damaged_files()

    author_id = open_release(home.root).story(1).post("import:1001").author_id
    version = rpg.json("forget", author_id, input="y\n")["version"]
    assert open_release(home.root).version == version != release.version
    assert holders(home.root, *THEIRS) == {}
    assert rpg.json("forget", author_id, "--yes")["version"] == version


def test_only_what_is_ours_and_held_them_is_deleted(home):
    def with_model():
        release = build(home)
        spec = Spec("model", 1, {"corpus": release.version})
        export(open_release(home.root), "text", home.root / release.version)
        return {label(release), label(Store(home).publish(spec, lambda folder: Outcome()))}

    names = ["work/thesis.txt", "work/notes/1.jsonl", "cache/pip/mine.parquet", "raw.txt"]
    names += ["artifacts/pots/.git/HEAD", "artifacts/corpus/notes/a.txt", "archive/old.log"]
    mine = [home.root / name for name in names]
    for path in mine:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("Mine.")
    add(home, games(1, 2, 3))
    clean = with_model()
    add(home, their_posts())
    held = with_model()
    assert set(forgetting.forget(home, "Wren Hale").withdrawn) >= held
    assert set(map(label, everything(Store(home)))) == clean
    exports = {f"corpus/{path.parent.name}" for path in home.root.glob("*/rpg-export.json")}
    assert len(exports) == 1 and exports < clean
    assert all(path.exists() for path in mine)


def test_a_member_called_like_our_own_words_takes_no_run_along(home, rpg, tmp_path):
    names = ["Step", "corpus", "filtered_sentences", "STEP_START"]
    rows = [{"story_id": 1, "tab": "ooc", "author": name, "text": "Hi."} for name in names]
    rpg("import", write_jsonl(tmp_path / "posts.jsonl", game(1) + rows))
    rpg("build")
    with open_instance(home) as instance:
        runs = set(instance.get_run_ids())
        instance.report_runless_asset_event(dg.AssetMaterialization("corpus", "By moth77."))
    for name in names:
        assert forgetting.forget(home, name).posts == {"import": 1}
    assert any(name.startswith("dagster/") for name in holders(home.root, "moth77")["moth77"])
    forgetting.forget(home, "moth77")
    assert holders(home.root, "moth77") == {}
    with open_instance(home) as instance:
        assert set(instance.get_run_ids()) == runs and len(runs) == 2


def test_imports_cannot_bring_them_back_under_any_name(home):
    add(home, game(1) + their_posts())
    forgetting.forget(home, "Wren Hale")
    left = texts(home)
    counts = add(home, game(1) + their_posts())
    assert (counts["forgotten"], counts["added"], counts["replaced"]) == (2, 0, 0)
    later = {"story_id": 1, "tab": "ic", "post_id": 1006, "author": "New Name", "text": "xanthic"}
    assert add(home, [*their_posts("New Name"), later])["forgotten"] == 3
    assert texts(home) == left
    assert add(home, their_posts(), "elsewhere")["forgotten"] == 2
    assert holders(home.root, *THEIRS, "New Name") == {}

    with pytest.raises(InputError, match="id of a post that was forgotten"):
        add(home, [later | {"post_id": 1001, "author": "Bystander", "text": "Hello."}])
    assert not ForgetList.load(home).has_name("Bystander")


def test_an_unseen_member_can_be_kept_out_in_advance(home):
    forgetting.forget(home, "Wren Hale", unseen=True)
    assert add(home, their_posts()[:4])["forgotten"] == 2
    assert holders(home.root, *THEIRS) == {}


def test_while_a_removal_is_unfinished_every_reader_refuses(home, rpg, monkeypatch, tmp_path):
    add(home, games(1, 2, 3) + their_posts())
    release = build(home)
    with monkeypatch.context() as patch:
        patch.setattr(steps, "erase", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            forgetting.forget(home, "Wren Hale")
    for command in (
        ["export", "csv", tmp_path / "out"],
        ["status"],
        ["show", 1],
        ["path", "corpus"],
    ):
        assert "unfinished" in rpg(*command, exit_code=2).stderr
    for place in (home.root, release.path):
        with pytest.raises(InputError, match="unfinished"):
            open_release(place)
    assert not (tmp_path / "out").exists()

    with monkeypatch.context() as patch:
        patch.setattr(steps, "purge_source", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            forgetting.finish_pending(home)
    assert "gyrostat" in holders(home.root, *THEIRS)
    assert "Finishing an interrupted" in rpg("build").stderr
    assert holders(home.root, *THEIRS) == {}
    assert open_release(home.root).counts["posts"] == 30
    assert "No removal is unfinished" in rpg("forget", exit_code=2).stderr


def test_a_list_of_the_first_format_keeps_them_out_and_its_removal_is_finished(home):
    add(home, game(1) + their_posts())
    release, key = build(home), pseudonym_key(home)
    entries = [("name", "wren-hale"), ("name", "old_wren"), ("author", "import:wren hale")]
    first_format = {
        "format_version": 1,
        "key_id": key_id(key),
        "sparing": [],
        "digests": [keyed_digest(key, *entry)[:32] for entry in entries],
        "posts": ["import:1001", "import:1002"],
        "stories": [],
    }
    (home.state / "forgotten.json").write_text(json.dumps(first_format))
    with pytest.raises(InputError, match="unfinished"):
        open_release(release.path)
    assert forgetting.finish_pending(home)
    later = [
        {"story_id": 1, "tab": "ic", "author": "old_wren", "text": "xanthic"},
        {"story_id": 1, "tab": "ic", "author": "Bo", "text": "Hi, Old_Wren and @Wren Hale."},
    ]
    assert add(home, later, "later")["forgotten"] == 1
    assert texts(home)["later:1-ic-1"] == "Hi, @member and @member."
    assert holders(home.root, "zephyrine", "xanthic", "Wren Hale", "old_wren") == {}


def test_the_list_refuses_another_key_and_a_newer_format(home):
    forgetting.forget(home, "Wren Hale", unseen=True)
    path = home.state / "forgotten.json"
    (home.state / "secret.key").write_text("ab" * 32)
    with pytest.raises(RpgError, match="another key"):
        add(home, their_posts())
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format_version": 3}))
    with pytest.raises(InputError, match="Upgrade"):
        add(home, their_posts())
