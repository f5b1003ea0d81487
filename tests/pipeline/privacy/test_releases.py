"""What reaches a release from a whole home, and who can read that home."""

import json
import stat

import pytest

from benchmarks.corpus.building import table
from benchmarks.releases.decoding import holders
from pipeline.corpus.corrections import Correction, add_correction, read_corrections
from pipeline.corpus.stages import partitions
from pipeline.forgetting.removal import forget
from pipeline.privacy import masker, masking, story_handles
from tests.pipeline.forgetting.homes import forum_of, post, recrawl
from tests.releases import add, build, game, games
from warehouse.artifacts import ChecksFailedError, Store
from warehouse.parts import part_keys


def test_the_shared_cases_are_masked_or_left_as_written(home, shared):
    tags, phones = (
        list(map(json.loads, (shared / "cases" / "imports" / name).read_text().splitlines()))
        for name in ("tags.jsonl", "phones.jsonl")
    )
    add(home, tags, "tags")
    add(home, phones, "phones")
    release = build(home)
    secrets = ("moth77", "moth-78", "Ash99", "KT1999", "quillon", "zed@", "zed at", "gmail")
    assert holders(release.path, *secrets) == {}
    assert set(table(release, "posts")["text"]) > {row["text"] for row in phones}


def test_former_handles_and_those_of_other_games_stay_masked(home):
    greeting = post("Bo", "Welcome moth77, wren_9 and DarkRaven!", 2, title="moth77's Keep")
    with forum_of(post("moth77", "Hi."), post("DarkRaven", "Ho.", post_id=7), greeting) as forum:
        recrawl(home, forum)
        forum.board.rename_member("moth77", "owl88")
        forum.board.hide_post(2)
        recrawl(home, forum, full=True, max_removed=1)
    for author in ("wren_9", "Wren"):
        add(home, [post(author, "Elsewhere.")], replace=True)
    release = build(home)
    assert "Welcome @member, @member and @member!" in table(release, "posts")["text"]
    assert holders(release.path, "moth77", "owl88", "wren_9", "DarkRaven") == {}

    paths = [home.raw, home.archive, home.cache, *home.state.glob("crawl.sqlite*")]
    assert not any(path.stat().st_mode & 0o077 for path in paths)


def test_an_open_folder_is_closed_but_a_group_keeps_its_access(home):
    add(home, game(1))
    for given, kept in ((0o755, 0o700), (0o750, 0o750)):
        home.raw.chmod(given)
        add(home, game(1))
        assert stat.S_IMODE(home.raw.stat().st_mode) == kept


def test_a_new_member_rebuilds_only_the_parts_that_name_them(home, monkeypatch):
    monkeypatch.setattr(partitions, "PART_BYTES", 1)
    add(home, [*games(1, 2, 3), post("Bo", "Where is KT1999?", 2, post_id=1)])
    build(home)
    before = part_keys(Store(home).current("filtered_sentences"))
    add(home, [post("KT1999", "Here.", 9)])
    release = build(home)
    after = part_keys(Store(home).current("filtered_sentences"))
    assert (len(before), len(set(before.values()) & set(after.values()))) == (3, 2)
    assert "Where is @member?" in table(release, "posts")["text"]


@pytest.mark.parametrize(
    ("module", "name", "broken", "fault"),
    [
        (masker, "RULES", masker.RULES[2:3], "posts.text hold"),
        (masking, "pseudonym", lambda key, author: author, "give an author"),
        (story_handles, "anchors_of", lambda handle: set(), "stories.tags hold"),
    ],
)
def test_the_check_stops_what_a_fault_in_masking_lets_by(
    home, monkeypatch, module, name, broken, fault
):
    add(home, [post("Bo", "I am on zed@example.org", tags="by KT1999"), post("KT1999", "Hi.", 2)])
    monkeypatch.setattr(module, name, broken)
    with pytest.raises(ChecksFailedError, match=f"no_leaked_handle: .* {fault}"):
        build(home)
    assert Store(home).current("corpus") is None


def test_the_check_searches_an_unchanged_part_for_a_new_members_handle(home, monkeypatch):
    monkeypatch.setattr(partitions, "PART_BYTES", 1)
    monkeypatch.setattr(story_handles, "anchors_of", lambda handle: set())
    add(home, [post("Bo", "Where is KT1999?")])
    build(home)
    add(home, [post("KT1999", "Here.", 2)])
    with pytest.raises(ChecksFailedError, match=r"1 values of posts\.text hold"):
        build(home)


def test_corrections_bring_no_handle_in_and_go_with_their_member(home):
    rows = [*game(1), post("brisk_otter", "Name: Mira Quell\nAlias: moth77\nAge: 30", 2, "char")]
    add(home, rows)
    characters = table(build(home), "characters")
    ids = dict(characters.select("name", "character_id").rows())
    assert characters.filter(name="Mira Quell")["aliases"].to_list() == [["Mira", "Quell"]]
    kept = Correction(story="import:1", character=ids["Tomas Vell"], alias="Tom")
    for correction in (
        kept,
        Correction(story="import:1", character=ids["Ana Roe"], name="Moth77"),
        Correction(story="import:1", character=ids["Ingrid Holt"], alias="Inga"),
    ):
        add_correction(home, correction)
    assert holders(build(home).path, "moth77", "Inga").keys() == {"Inga"}
    [warning] = Store(home).current("filtered_sentences").details["warnings"]
    assert "Correction 2" in warning and "handle" in warning
    forget(home, "moth77")
    assert read_corrections(home) == [kept]
