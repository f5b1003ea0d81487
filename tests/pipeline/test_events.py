import polars as pl
import pytest

from benchmarks.corpus.building import build_assets, import_posts
from pipeline.events import building
from pipeline.events.distinctive import distinctive_verbs
from pipeline.events.documents import story_doc
from tests.conftest import Rpg
from warehouse import open_release
from warehouse.home import Home
from warehouse.releases.by_story import StoryTables

ANA, BORIN = "Ana Roe", "Borin"
TOLD = {
    "Ana Roe gives Borin the lantern.": [("give", "lantern", "Borin")],
    "Drawing her sword, she glares at Borin.": [("draw", "sword", None), ("glare", None, "Borin")],
    "Ana walks over to Borin and hugs him.": [("walk", None, "Borin"), ("hug", "him", "Borin")],
    "Ana grabs Borin's arm.": [("grab", "arm", "Borin")],
    "Ana waits while Borin opens the door.": [("wait", None, None)],
    "Ana smiles if she finds the key.": [("smile", None, None)],
    "Ana does not open the box.": [("open", "box", None)],
    "Ana tries to lift the gate.": [("lift", "gate", None)],
    "Ana is thrown across the room.": [("throw", None, None)],
    "Her eyes narrowed at the sight.": [("narrow", None, None)],
    "Ana (🪢) picks up the rope and coils it.": [("pick", "rope", None), ("coil", "it", None)],
    "Nods at Borin.": [("nod", None, "Borin")],
}
SAID = '"Thank you, Ana. I told the mayor that Ana was brave," Borin says to Ana.'


def game(story, texts):
    rows = [(story, "ic", "ann", ANA, text) for text in texts] + [(story, "ic", "bo", BORIN, SAID)]
    return pl.DataFrame(rows, ["story_id", "tab", "author", "character", "text"], orient="row")


@pytest.fixture(scope="module")
def rpg(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("events"))
    import_posts(home, game("1", TOLD))
    return Rpg(home)


@pytest.fixture(scope="module")
def tables(rpg):
    return StoryTables(rpg.home.root / rpg.json("events")["path"])


@pytest.fixture(scope="module")
def events(rpg, tables):
    posts = open_release(rpg.home.root).scan("posts").select("post_id", "text")
    return tables.scan("events").join(posts, on="post_id", maintain_order="left").collect()


def cut(row, name):
    start, end = row[f"{name}_start"], row[f"{name}_end"]
    return None if start is None else row["text"][start:end]


@pytest.mark.parametrize("text", TOLD)
def test_a_sentence_gives_its_character_s_verbs_with_their_objects_and_targets(events, text):
    rows = events.filter(text=text).to_dicts()
    names = {None: None, "import:1#borin": "Borin"}
    assert [(r["verb"], r["object"], names[r["target_id"]]) for r in rows] == TOLD[text]
    for row in rows:
        assert row["character_id"].startswith("import:1#ana")
        assert text[row["start"] : row["end"]].lower().startswith(row["verb"][:3])
        assert (cut(row, "object"), cut(row, "sentence")) == (row["object"], text)
        assert cut(row, "target") in (("Borin", "him") if row["target_id"] else (None,))


def test_negation_attempts_roles_and_particles_are_told(events):
    assert events.filter("negated")["verb"].to_list() == ["open"]
    assert events.filter("attempted")["verb"].to_list() == ["lift"]
    roles = events.filter(pl.col("role") != "agent").select("verb", "role").rows()
    assert roles == [("throw", "patient"), ("narrow", "owner")]
    assert ("pick", "up") in events.select("verb", "particle").rows()


def test_interactions_count_who_addresses_names_and_acts_on_whom(tables):
    rows = tables.scan("interactions").select("addresses", "names", "acts_on").collect().rows()
    assert rows == [(0, 6, 6), (2, 3, 0)]


def test_only_changed_stories_are_parsed_and_the_result_is_that_of_a_first_build(
    home, tmp_path, monkeypatch
):
    parsed, parse = [], building.PassageBatch.parse
    monkeypatch.setattr(
        building.PassageBatch, "parse", lambda b: parsed.extend(b.post_ids) or parse(b)
    )
    monkeypatch.setattr(building, "BATCH_CHARACTERS", 200)
    first, second = game("1", list(TOLD)[:3]), game("2", list(TOLD)[3:])
    import_posts(home, first)
    build_assets(home, "events")
    parsed.clear()
    import_posts(home, second)
    grown = build_assets(home, "events", pipeline={"workers": 1})["events"]
    posts = open_release(home.root).story(2).posts()
    assert parsed == [post.post_id for post in posts]

    other = Home(tmp_path / "other")
    import_posts(other, pl.concat([first, second]))
    fresh = StoryTables(build_assets(other, "events", pipeline={"workers": 1})["events"].path)
    for name in ("events", "interactions", "verbs", "stories"):
        assert StoryTables(grown.path).scan(name).collect().equals(fresh.scan(name).collect())


def test_a_corpus_in_which_nobody_acts_has_empty_tables(home):
    import_posts(home, pl.DataFrame({"story_id": 1, "tab": "ooc", "author": "a", "text": "Hi."}))
    assert set(build_assets(home, "events")["events"].counts.values()) == {0}


def test_an_event_outside_its_character_s_actions_fails_the_check(rpg, events):
    segments = open_release(rpg.home.root).table("segments")
    assert building.count_misplaced(events, segments) == 0
    assert building.count_misplaced(events.with_columns(end=900), segments) == events.height


def test_a_verb_is_distinctive_if_others_seldom_use_it():
    done = {"a": {"say": 50, "growl": 6, "yodel": 1}, "b": {"say": 50, "bow": 7}}
    rows = [(who, verb) for who in done for verb, n in done[who].items() for _ in range(n)]
    events = pl.LazyFrame(rows, ["character_id", "verb"], orient="row")
    verbs = distinctive_verbs(events.with_columns(story_id=1, role=pl.lit("agent"), negated=False))
    assert verbs.select("character_id", "verb", "count").rows() == [
        ("a", "growl", 6),
        ("b", "bow", 7),
    ]


def test_a_story_as_a_doc_has_our_sentences_names_and_segments(rpg, tables):
    story = open_release(rpg.home.root).story(1)
    doc = story_doc(story)
    assert [span.text for span in doc.spans["posts"]] == [*TOLD, SAID]
    assert [sentence.text.strip() for sentence in doc.sents][: len(TOLD)] == list(TOLD)
    assert [(s.text, s.label_, s.id_ or None) for s in doc.spans["segments"]] == [
        (s.text, s.kind, s.character_id) for s in story.segments()
    ]
    ana, borin = (character.character_id for character in story.characters())
    assert [(name.text, name.id_) for name in doc.ents[:2]] == [(ANA, ana), (BORIN, borin)]
