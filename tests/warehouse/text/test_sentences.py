import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warehouse.text.sentences import split_sentences


def split(*texts):
    return (
        pl.select(split_sentences(pl.lit(pl.Series(texts, dtype=pl.String)))).to_series().to_list()
    )


@pytest.mark.parametrize(
    "marked",
    [
        "Ana ran.| Ben stayed!| Did he?| Yes.",
        '"Run!" Ana shouted.| Ben ran.',
        "“Run!” she said.| “Where?”| Ben turned.",
        '"We leave at dawn," Ana said.| "Pack light."',
        '"Stop.| It is late."| Ana sat.',
        "'Who goes there?' Mr. Roe asked.| Nobody did.",
        '"I was—"| The door slammed.',
        '"Fine."| Ana said nothing more.',
        '"Fine."|Ana left.',
        "She waited...|Nothing came.",
        "She waited...and waited… and slept.",
        "I... I don't know.",
        "...Ana woke.",
        "Dr. Roe met Mrs. J. R. Vell at 3.30 p.m. on St. Anne's day.| She left.",
        "It was plan B.| Then it failed.",
        "So did I.| Ben laughed.",
        "Swords, bows, etc. were sold, e.g. Ben's.",
        "It ended.|Then it began.",
        "he left.| she stayed.",
        "Name: Ana|\nAge: 24|\r\n\r\nheight: 5'9\"",
        "She is 5'9\".| She slouches.",
        "1. Run fast.|\n2. Hide.",
        "See https://example.org/a.b?c=1.| Then go.",
        "*Ana waves.*| Ben nods.",
        "[i]Ana ran.[/i]| Ben did not.",
        "Ben did not trust her...| Ana saw it.",
        "He had nothing to hope for…| Ana knew it.",
        "He looked at... Ana.",
        "She opened it . . . and froze.| Ben ran. . .| Ana stayed.",
        "It was a . . . Wookiee.",
        "They took plan B.| Ana ran to Sector C.| Ben Roe's horse got an A.| Hope laughed.",
        "Then J. Roe came, and Ana K. Vell left with B. Marsh.",
        "She hung her Ph.D. and B.Sc. in the U.S.A. for 3 hrs. or so.| He has a Ph.D.| Ana too.",
        "They met on Baker St.| Ana was late.| Then the U.S. Army marched.",
        "Ben won.| ❤️❤️😂😂 Ana paid.| :D Ben left.| xD :smile: <3 Ana stayed.",
        "Ben won the bet 😂😂| Ana paid.",
        "Ana ♥ Ben is carved in the oak.",
        '"Good morning~"| Ash waved.| "Hello"| She left.| “Wait ♪”| Ben turned.',
        '"Good morning" Ana said.',
        'The "Black Gate" Ana had seen was shut.| "Red" Vell opened it.',
        "(He lied.)| She knew.",
        "The road ran on between the hills for a very long way, and then it\nturned north.",
    ],
)
def test_boundaries(marked):
    expected = [piece.strip() for piece in marked.split("|")]
    assert split(marked.replace("|", "")) == [expected]


def test_texts_without_words_have_no_sentences():
    assert split("", None, "...\n\n---", "One.") == [[], [], [], ["One."]]
    assert split() == []


pieces = st.sampled_from(
    [*" \n\t\r.!?…\"“”'’(),:—*é😀", "Ana", "said", "Mr", "7", "the ", "x" * 60]
)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.lists(pieces, max_size=20).map("".join), max_size=4))
def test_no_word_is_lost_and_a_text_does_not_depend_on_its_neighbours(texts):
    together = split(*texts)
    assert together == [split(text)[0] for text in texts]
    for text, sentences in zip(texts, together, strict=True):
        assert list(filter(str.isalnum, "".join(sentences))) == list(filter(str.isalnum, text))
