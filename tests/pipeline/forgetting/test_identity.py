"""Forgetting takes one person, and all of that person."""

import pytest

from benchmarks.corpus.building import table
from benchmarks.importing.exports import Said, discord_user, write_discord_json
from benchmarks.releases.decoding import holders
from pipeline.corpus.stages.splits import ledger_file, read_ledger
from pipeline.forgetting.removal import forget, plan
from pipeline.importers import import_files
from tests.pipeline.forgetting.homes import forum_of, post, recrawl, said
from tests.releases import add, build, games
from warehouse.errors import InputError
from warehouse.members.secret import pseudonym, pseudonym_key

LONG = "The marmalade bridge swayed while the ferry came in."
FORM = "Name: Age: Appearance: Personality: History: Weapons:"


def test_a_stranger_who_took_a_former_name_stays_whichever_is_forgotten(home):
    with forum_of(
        post("Raven", "First words."), post("Bo", "[quote=@Raven]Lost[/quote]A")
    ) as forum:
        board = forum.board
        recrawl(home, forum)
        board.rename_member("Raven", "Crow")
        recrawl(home, forum, full=True)
        board.add_post(1, "ooc", "Raven", "A newcomer speaks.")
        board.add_post(1, "ooc", "Bo", "[quote=@Raven]A newcomer speaks.[/quote]B")
        board.add_post(1, "ooc", "Bo", "[quote=@Raven]First words.[/quote]C")
        recrawl(home, forum, full=True)
        everything = said(home)

        newcomer = plan(home, "Raven")
        assert (newcomer.posts, newcomer.redacted_posts) == ({"guild": 1}, 1)
        assert "Crow in guild" in newcomer.doubts[0]
        assert forget(home, "Crow").posts == {"guild": 1}
        left = {("Raven", "A newcomer speaks."), ("Bo", "A"), ("Bo", "C")}
        left |= {row for row in everything if row[1].endswith("B")}
        assert said(home) == left
        assert holders(home.root, "Crow", "First words") == {}

        # Their last name too is free once they have taken another.
        board.rename_member("Crow", "Jay")
        board.add_post(1, "ooc", "Jay", "Still here.")
        board.add_post(1, "ooc", "Crow", "Another newcomer.")
        recrawl(home, forum, full=True)
        assert said(home) == left | {("Crow", "Another newcomer.")}
        forget(home, "Raven")
        assert {author for author, _ in said(home)} == {"Bo", "Crow"}


def test_a_member_who_takes_the_key_of_a_forgotten_one_is_someone_else(home):
    with forum_of(post("Bo", "Hi."), post("Raven", "First words."), post("Cy", "Ho.")) as forum:
        recrawl(home, forum)
        forum.board.rename_member("Raven", "Crow")
        recrawl(home, forum, full=True)
        forget(home, "Crow")
        forum.board.add_post(1, "ooc", "Raven", "A newcomer speaks.")
        recrawl(home, forum)
    assert forget(home, "Cy").posts == {"guild": 1}
    assert said(home) == {("Bo", "Hi."), ("Raven", "A newcomer speaks.")}


def test_a_shared_quotation_joins_nobody(home):
    quoting = [post("Bo", f"[quote=@Quill]{text}[/quote]\nThanks!") for text in (FORM, LONG)]
    add(home, [post("Ash", f"For later. {FORM}"), post("Ash", LONG), *quoting])
    assert forget(home, "Ash").names == ["Ash"]
    assert add(home, [post("Quill", "My own first post.", 2)])["added"] == 1
    assert said(home) == {
        ("Quill", "My own first post."),
        ("Bo", f"{FORM}\nThanks!"),
        ("Bo", "Thanks!"),
    }


@pytest.mark.parametrize("web_ids", [(0, 0, 0), (1, 2, 3)])
def test_a_placeholder_id_joins_nobody(home, web_ids):
    rows = [post(name, f"By {name}.", web_id=n) for name, n in zip("ABC", web_ids, strict=True)]
    add(home, rows)
    add(home, [post("D", "By D.", 2, web_id=web_ids[0])], "other")
    assert forget(home, "A").posts == {"import": 1}
    assert add(home, [post("E", "By E.", web_id=web_ids[0])], "later")["added"] == 1


def test_the_same_post_under_two_names_shows_one_person(home):
    add(home, [post("Old Ash", LONG, web_id=7), post("Old Ash", "More."), post("Bo", "Hi.")], "a")
    add(home, [post("Ash", LONG + " Edited.", web_id=7)], "b")
    done = forget(home, "Ash")
    assert (done.names, done.posts, done.doubts) == (["Ash", "Old Ash"], {"a": 2, "b": 1}, [])
    assert add(home, [post("Ashen", LONG, web_id=7), post("Ashen", "New.")], "c")["forgotten"] == 2


def test_a_pseudonym_takes_one_account_and_shows_its_namesakes(home, rpg):
    for source in "ab":
        add(home, [post("Ash", f"From {source}."), post("Bo", "[quote=Ash]Hm.[/quote]So.")], source)
    assert plan(home, "Ash").posts == {"a": 1, "b": 1}
    first, second = (pseudonym(pseudonym_key(home), f"{source}:ash") for source in "ab")
    asked = rpg("forget", first, input="n\n", exit_code=1).stderr
    assert "In doubt" in asked and f"Ash in b, with 1 post ({second})" in asked
    forget(home, first)
    assert said(home) == {("Ash", "From b."), ("Bo", "So."), ("Bo", "Hm.\nSo.")}
    assert add(home, [post("Ash", "More.", 2)], "b")["added"] == 1
    assert add(home, [post("Ash", "More.", 2)], "a")["added"] == 0


def test_a_name_that_stands_for_many_is_refused(home):
    add(home, [post("Anonymous", "Hi."), post("Deleted User", "Ho.")])
    for name in ("anonymous", "Deleted User", pseudonym(pseudonym_key(home), "import:anonymous")):
        with pytest.raises(InputError, match="many people"):
            forget(home, name)
    assert len(said(home)) == 2


@pytest.mark.parametrize("name", ["MacLeod", "StarFire", "Unit_7"])
def test_the_fiction_of_others_stays(home, name):
    fiction = [post("Bo", f"Name: Duncan {name}", 2, "char"), post("Bo", f"{name} ran.", 2, "ic")]
    add(home, [post(name, "Hi all."), post("Bo", f"Hello, {name}."), *fiction])
    forget(home, name)
    add(home, fiction, "later")
    assert said(home) == {("Bo", row["text"]) for row in fiction} | {("Bo", "Hello, @member.")}


def test_quotations_go_whichever_import_they_came_in(home):
    quoted = ["Short secret words.", "The marmalade [...] came in.", "Zebrafish, never imported."]
    quoting = [post("Bo", f"[quote=Ash]{words}[/quote]\nYes.", 2) for words in quoted]
    add(home, [post("Ash", quoted[0]), post("Ash", LONG)])
    add(home, quoting, "before")
    assert forget(home, "Ash").redacted_posts == 3
    add(home, quoting, "after")
    assert said(home) == {("Bo", "Yes.")}
    assert holders(home.root, "secret words", "marmalade", "Zebrafish") == {}


def test_a_handle_leaves_titles_slugs_tags_and_links_on_the_site(home):
    with forum_of(post("Bo", "Hi.", title="moth77 x Plain", tags=["GM moth77"])) as forum:
        board = forum.board
        board.add_post(1, "ic", "moth77", "Mine.")
        board.add_post(1, "ic", "Bo", "See f.example/topics/1-moth77-x-plain")
        recrawl(home, forum)
        build(home)
        forget(home, "moth77")
        assert holders(home.root, "moth77") == {}
        board.add_post(1, "ic", "Bo", "Later.")
        recrawl(home, forum)
    release = build(home)
    assert table(release, "stories").select("title", "tags", "url").rows() == [
        ("@member x Plain", ["GM @member"], f"{forum.url}/topics/1")
    ]
    assert said(home) == {
        ("Bo", "Hi."),
        ("Bo", "See f.example/topics/1-@member-x-plain"),
        ("Bo", "Later."),
    }
    assert holders(home.root, "moth77") == {}


def test_a_handle_leaves_the_ids_of_an_import_and_its_story_keeps_its_split(home):
    about = {"tags": "by KT1999", "url": "https://f.example/t/kt1999s-keep", "character": "KT1999"}
    rows = [
        *games(1, 2, 3),
        post("Bo", "Hi.", "KT1999-keep"),
        post("Bo", "Ho.", "KT1999-keep", **about),
    ]
    add(home, rows)
    build(home)
    split = read_ledger(ledger_file(home))["import:KT1999-keep"]
    rows.append(post("KT1999", "Mine.", "KT1999-keep"))
    add(home, rows)
    before = dict(table(build(home), "stories").select("story_id", "split").rows())
    [masked] = [story for story in before if story.endswith("-keep")]
    assert "KT" not in masked and read_ledger(ledger_file(home)).keys() == before.keys()
    assert before[masked] == split

    forget(home, "KT1999")
    counts = add(home, rows)
    assert (counts["added"], counts["replaced"], counts["forgotten"]) == (0, 0, 1)
    assert dict(table(build(home), "stories").select("story_id", "split").rows()) == before
    assert holders(home.root, "KT1999") == {}


def test_in_a_chat_export_the_account_counts_and_not_its_name(home, tmp_path):
    def export(channel, source, *messages):
        rows = [
            Said(minute * 60, name, text, extra={"author": discord_user(name, str(account))})
            for minute, (account, name, text) in enumerate(messages)
        ]
        return import_files(home, [write_discord_json(tmp_path, rows, channel)], source)

    export("old", "chat", (1, "raven", "First words."), (2, "bo", "Hi."), (1, "crow", "Renamed."))
    export("new", "chat", (3, "raven", "A newcomer."), (4, "twin", "One."), (5, "twin", "Two."))
    with pytest.raises(InputError, match="Several members have the name"):
        forget(home, "twin")
    assert forget(home, "crow").posts == {"chat": 2}
    assert export("later", "chat", (6, "crow", "Another."), (1, "jay", "Back."))["forgotten"] == 1
    assert export("other", "elsewhere", (1, "lark", "Here too."))["forgotten"] == 1
    assert {text for _, text in said(home)} == {"Hi.", "A newcomer.", "One.", "Two.", "Another."}
