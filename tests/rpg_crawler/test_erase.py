import gzip
from dataclasses import replace

import polars as pl
import pytest

from rpg_crawler.store import erasing
from rpg_crawler.store.erasing import erase
from rpg_crawler.store.members import names_on_site
from rpg_crawler.store.state import State
from warehouse import raw
from warehouse.members.forgotten import ForgetList

TRACES = ["Ash Lark", "ash-lark", "Ash Wren", "ash-wren", "Ash Crow", "ash-crow", "SECRET"]


def decoded_home(home):
    def decoded(path):
        if path.suffix == ".parquet":
            return pl.read_parquet(path.read_bytes()).write_json()
        data = path.read_bytes()
        return (gzip.decompress(data) if path.suffix == ".gz" else data).decode(errors="replace")

    return "\n".join(decoded(path) for path in home.root.rglob("*") if path.is_file())


def traces(home):
    everything = decoded_home(home)
    return [trace for trace in TRACES if trace in everything]


@pytest.fixture
def entangled(crawler, forum):
    """Ash Lark, later Ash Wren, runs every game, and is quoted, mentioned, edited and hidden."""
    board = forum.board
    for post in board.posts.values():
        post.text += " SECRET" * (post.author.name == "Ash Lark")
    board.add_post(1, "ooc", "Ash Lark", "SECRET rules", zeroth=True)
    board.edit_post(1009, "[quote=@Ash Lark]SECRET [quote=@Bo]x[/quote][/quote]Well, [@Ash Lark]?")
    board.edit_post(2009, "[quote=Ash Lark]SECRET[/quote]So, @Ash Lark, [quote=@Bo]mine[/quote]")
    board.edit_post(2010, "[quote=Ash Lark]SECRET[/quote]Soon hidden.")
    crawler()
    board.edit_post(1008, "Another SECRET")
    board.hide_post(1012)
    board.hide_post(2010)
    board.rename_member("Ash Lark", "Ash Wren")
    forum.fault("3-game-3/char", lambda true: replace(true, body=true.body.replace("ago", "")))
    crawler(full=True, ok=False)
    forum.heal()
    return crawler


def forget(crawler, name="ash wren"):
    gone = ForgetList.load(crawler.home)
    gone.show_as("ash", [name])
    erase(crawler.home, gone)


def assert_only_the_others_are_left(crawler):
    assert traces(crawler.home) == []
    shown = crawler.site.board.visible_posts()
    others = {f"guild:{post.id}" for _, post in shown if not post.author.name.startswith("Ash")}
    assert set(crawler.posts()["post_id"]) == others
    assert crawler.stored(1009)["text"] == "Well, @member?"
    assert crawler.stored(2009)["text"] == "So, @member,\nmine"
    assert crawler.stories()["author_key"].null_count() == 3


def test_nothing_of_theirs_is_left_or_comes_back(entangled, forum):
    assert names_on_site(entangled.home)["guild:ash-lark"] == (set(TRACES[2:4]), set(TRACES[:4]))
    assert "SECRET" in traces(entangled.home)
    forget(entangled)
    assert_only_the_others_are_left(entangled)
    version = raw.snapshot(entangled.home).fingerprint()

    forum.board.rename_member("Ash Wren", "Ash Crow")
    game = forum.board.add_topic("Their new game", "Ash Crow")
    forum.board.add_post(game, "ic", "Ash Crow", "SECRET")
    forum.board.add_post(game, "ic", "Ash Crow", "SECRET", zeroth=True)
    entangled()
    assert traces(entangled.home) == []
    forum.board.delete_topic(game)
    for again in ({"full": True}, {"reparse": True}):
        counts = entangled(**again).counts
        assert (counts["added"], counts["edited"], counts["removed"]) == (0, 0, 0)
        assert_only_the_others_are_left(entangled)
    assert raw.snapshot(entangled.home).fingerprint() == version


def test_erasing_can_be_cut_off_at_any_commit(entangled, monkeypatch):
    commit, allowed = State.commit, 0

    def failing(state):
        nonlocal left
        if (left := left - 1) < 0:
            raise KeyboardInterrupt
        commit(state)

    gone = ForgetList.load(entangled.home)
    gone.show_as("ash", ["Ash Wren"])
    gone.save()
    with monkeypatch.context() as patch:
        patch.setattr(State, "commit", failing)
        while True:
            left = allowed = allowed + 1
            try:
                erasing.erase(entangled.home, ForgetList.load(entangled.home))
                break
            except KeyboardInterrupt:
                continue
    assert allowed > 5
    assert_only_the_others_are_left(entangled)
    entangled(reparse=True)
