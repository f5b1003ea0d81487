import polars as pl
import pytest

from warehouse.raw.tables import SPAN
from warehouse.text.garbled import repair, repair_posts


@pytest.mark.parametrize("text", ["I´ve", "“Don’t…”", "café", "voilà le", "Привет", "won 😀!"])
@pytest.mark.parametrize("times", [1, 2])
def test_text_decoded_as_latin_1_comes_back(text, times):
    garbled = text
    for _ in range(times):
        garbled = garbled.encode().decode("latin-1")
    assert repair(pl.Series([None, garbled, "plain"])).to_list() == [None, text, "plain"]


def test_a_closing_quotation_mark_that_lost_its_last_byte():
    assert repair(pl.Series(["â€œHi,â€ she said."]))[0] == "“Hi,” she said."


def test_sound_text_stays():
    sound = pl.Series(["“Café…”", "SÃO PAULO", "IRMÃ E", "Zoë’s", "RENÉ’S", "“olé”—é", "é\xa0!"])
    assert repair(sound).equals(sound)


def test_spans_and_handles_follow_the_text():
    text = "â€œHiâ€\x9d @ZoÃ«77, bye"
    span = {"kind": "mention", "start": 9, "end": 16, "member": "ZoÃ«77"}
    schema = {"author": pl.String, "text": pl.String, "spans": pl.List(SPAN)}
    posts = pl.DataFrame([("Bo", "Hi", []), ("ZoÃ«77", text, [span])], schema, orient="row")
    assert repair_posts(posts).rows() == [
        ("Bo", "Hi", []),
        ("Zoë77", "“Hi” @Zoë77, bye", [span | {"start": 5, "end": 11, "member": "Zoë77"}]),
    ]
