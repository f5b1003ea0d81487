"""Each case is a model-written game. A post is given as its segments: `kind whose|text`."""

import random
import re

import polars as pl
import pytest

from benchmarks.corpus.building import table
from tests.pipeline.corpus.games import actions_by_name, frame, release_of
from warehouse.home import Home

ANA = [
    ("ann", "action Ana|Ana shoulders her pack. She checks the door."),
    ("ann", "action Ana|Ana nods and draws her knife."),
    ("bob", "action Borin|Borin grunts. He lifts his axe."),
    ("bob", "action Borin|Borin spits and wipes his beard."),
]
GAMES = {
    "openings": [
        *ANA,
        ("ann", "action Ana|She kneels. Her hands are cold. As the bell rings, Ana runs."),
        ("ann", "action Ana|Ducking under the beam she swears. A moment later, she is out."),
        ("ann", "action Ana|Nods and follows the others."),
        ("ann", "action Ana|I open the chest."),
        ("ann", "action Ana|The archer smiles.", " narration|The lid is heavy. It will not give."),
        ("ann", "action Ana|Weapon drawn, the archer waits."),
    ],
    "other people": [
        *ANA,
        ("ann", "narration|Borin trips. He drops the lamp.", " action Ana|She catches it."),
        ("ann", 'speech Borin|"Mind the step,"', " narration|Borin says."),
        ("ann", 'speech|"Halt!"', " narration|shouts the guard.", "\naction Ana|Ana halts."),
        ("gm", "narration|Ana wakes in a cell. You hear rain. Borin is gone."),
        ("gm", "narration|Osk leans in.", ' speech|"Talk."'),
    ],
    "speech": [
        *ANA,
        ("ann", 'speech Ana|"Run,"', " action Ana|she says,", ' speech Ana|"and keep low."'),
        ("ann", 'speech Ana|"Nobody saw us. I am sure."'),
        ("ann", 'speech Ana|" Wait. Borin is hurt. "', " action Ana|Ana stops."),
        ("ann", 'speech Ana|"We go at dawn.', '\nspeech Ana|Borin takes the rear."'),
        ("ann", "speech Ana|'I was only askin' you,'", " action Ana|Ana mutters."),
        ("ann", 'action Ana|Ana pockets the so-called "lucky coin" and leaves.'),
        ("ann", 'speech Ana|"Fine."', "\nthought Ana|'This will end badly.'"),
        ("ann", "thought Ana|*What is that smell?*", ' speech Ana|"Gas."'),
        ("gm", "narration|*The old king died without an heir.*"),
        ("ann", "action Ana|Ana frowns.", " thought Ana|I should never have come."),
    ],
    "table talk": [
        *ANA,
        ("ann", "action Ana|Ana fires.", "\nooc|((Longbow +6, 1d8+3))"),
        ("ann", "action Ana|Ana listens.", "\nooc|Perception: 1d20 + 5 ⇒ (12) + 5 = 17"),
        ("ann", "ooc|OOC: away until Monday", "\naction Ana|Ana sleeps."),
        ("ann", "ooc|OOC: is the door locked? IC:", " action Ana|Ana knocks."),
        ("ann", "action Ana|Ana hides.", " ooc|(Is there any cover here?)"),
        ("ann", "action Ana|Ana (still wet) hides."),
        ("ann", "action Ana|Ana rolls under the cart and checks her wounds."),
        (
            "ann",
            "ooc|Ana Roe - The Old Mill",
            "\naction Ana|Ana waits.",
            "\nooc|Sent from my phone",
        ),
        ("ann", "ooc|Sorry for the late post, guys."),
        ("ann", "action Ana|Ana swings.", " ooc|That's a 17 to hit, for 6 damage."),
        ("ann", "action Ana|Ana climbs.", "\nooc|// can I take 10 on this"),
        ("gm", "narration|The troll falls.", "\nooc|It is Ana's turn. Roll initiative, Borin."),
    ],
    "first person": [
        ("ann", "action Wren|I push the door open and step inside. My boots are soaked."),
        ("bob", 'speech Borin|"You are late, Wren."', " action Borin|Borin scowls."),
        ("ann", "action Wren|I shrug.", ' speech Wren|"The bridge was out."'),
        ("bob", "action Borin|Borin hands Wren a cup. He sits."),
        ("ann", "narration|Borin is right.", " action Wren|I was late, and I know it."),
    ],
    "stars": [
        ("ann", "action Ana|*Ana waves from the dock*", " speech Ana|Over here, I have the map!"),
        ("ann", "speech Ana|Is that all you brought?", " action Ana|*frowns*"),
        ("ann", "action Ana|*Ana sighs*"),
        ("ann", "speech Ana|Then we leave tonight."),
        ("ann", "action Ana|*drifts to the door*", " speech Ana|Sorry. Can you pick it?"),
        ("ann", "action Ana|*swings*", "\nooc|1d20+4 = 17"),
    ],
    "one thought in italics": [
        *[("ann", "action Lyra|Lyra hands her papers to the guard.")] * 3,
        ("ann", "action Lyra|Lyra opens the door.", " thought Lyra|*Please let this work for me.*"),
        ("ann", "action Lyra|Lyra smiles.", " narration|Bram scowls. He spits on the ground."),
    ],
    "script": [
        ("ann", "action Ana|Ana takes the helm."),
        ("ann", "action Ana|Ana:", " speech Ana|Course laid in, sir."),
        ("ann", "action Ana|Ana:", " speech Ana|Are you coming? Sorry."),
        ("gm", "narration|Guard:", " speech|Halt! Who goes there?"),
        ("gm", "narration|Vorlek:", " speech|Then take us out."),
    ],
}


def _text(segments):
    return "".join(re.sub(r"[a-z]+(?: \w+)?\|", "", segment, count=1) for segment in segments)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    rows = [
        (game, "ic", author, _text(segments))
        for game, posts in GAMES.items()
        for author, *segments in posts
    ]
    return release_of(Home(tmp_path_factory.mktemp("home")), rows)


def segments_of(release):
    names = table(release, "characters").select("character_id", "name")
    found = table(release, "segments").join(names, "character_id", "left", maintain_order="left")
    found = found.join(table(release, "posts"), on="post_id", maintain_order="left")
    return found.with_columns(pl.col("text").str.slice("start", pl.col("end") - pl.col("start")))


@pytest.mark.parametrize("game", GAMES)
def test_each_stretch_has_its_kind_and_owner(release, game):
    found = segments_of(release).filter(story_id=f"import:{game}")
    label = pl.concat_str(
        "kind", pl.col("name").str.extract(r"\w+", 0), separator=" ", ignore_nulls=True
    )
    posts = found.group_by("position", maintain_order=True).agg(label + "|" + pl.col("text"))
    wanted = [[segment.lstrip() for segment in segments] for _, *segments in GAMES[game]]
    assert posts["kind"].to_list() == wanted


RULE_GAME = [
    (1, "ic", "ann", 'Ana fires (1d20+4) at the tall guard. "Down!" she shouts, ducking low.'),
    (1, "ic", "ann", "Ana hides behind the cart ((Stealth +6))\nAna takes 4 damage and has 9 HP."),
    (1, "ic", "ann", "[quote]Ana fell into the cold river.[/quote]\nThe rain does not stop."),
]


def test_the_papers_rule_keeps_leading_names_and_no_table_talk(home):
    assert actions_by_name(release_of(home, RULE_GAME)) == {
        "Ana": ["ENT fires at the tall guard", "ENT hides behind the cart"]
    }


def test_the_subject_rule_keeps_every_action_segment(home):
    release = release_of(home, RULE_GAME, corpus={"action_rule": "subject"})
    assert actions_by_name(release) == {
        "Ana": [
            "ENT fires at the tall guard",
            "she shouts ducking low",
            "ENT hides behind the cart",
        ]
    }
    assert segments_of(release).filter(kind="quote")["text"].to_list() == [
        "Ana fell into the cold river."
    ]


def test_segments_cover_every_word_once_whatever_is_typed(home):
    parts = [*"\"'“”()[]*_:.,!?\n\n-+", "((", "))", "::", "OOC:", "IC:", "1d20", "...", "//"]
    parts += ["Ana", "Ben", "she", "I", "the", "nods", "said", "as", "door", "é", "7"] * 2
    draw = random.Random(0)
    rows = [
        (
            n % 20,
            "ic",
            draw.choice(["ann", "bob", "Guest"]),
            "x" * (n % 2)
            + "".join(
                part + draw.choice(["", " ", " "])
                for part in draw.choices(parts, k=draw.randrange(30))
            )
            or ".",
        )
        for n in range(1500)
    ]
    release = release_of(home, frame(rows), corpus={"action_rule": "subject"})
    by_post = table(release, "segments").rows_by_key("post_id", named=True)
    for post_id, text in table(release, "posts").select("post_id", "text").rows():
        covered = [0] * len(text)
        for segment in by_post.get(post_id, ()):
            assert (segment["character_id"] is not None) >= (segment["kind"] == "action")
            assert segment["kind"] in ("action", "speech", "thought") or not segment["character_id"]
            for at in range(segment["start"], segment["end"]):
                covered[at] += 1
        assert max(covered, default=0) <= 1, text
        assert all(covered[at] for at, letter in enumerate(text) if letter.isalnum()), text
