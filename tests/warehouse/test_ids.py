import pytest

from warehouse.errors import InputError
from warehouse.releases.ids import full_id

IDS = ["guild:7", "keep:7", "keep:17", "keep:17#ana", "old:keep:7"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("17", "keep:17"), ("17#ana", "keep:17#ana"), ("keep:7", "keep:7"), ("1", None), ("", None)],
)
def test_an_id_may_lack_its_source(typed, meant):
    assert full_id(typed, IDS) == meant


def test_an_id_that_two_sources_have_is_refused():
    with pytest.raises(InputError, match="Say which: guild:7, keep:7"):
        full_id("7", IDS)
