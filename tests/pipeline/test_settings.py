import pytest

from pipeline.settings import SECTIONS, load_settings
from warehouse.errors import InputError


def test_flags_override_the_file_which_overrides_the_defaults(home):
    home.settings_file.write_text("[train]\nseed = 3\nepochs = 2\n")
    train = load_settings(home, {"train": {"seed": 0, "epochs": None}}).train
    assert (train.seed, train.epochs, train.recipe) == (0, 2, "best")


def test_a_file_saved_on_windows_reads_the_same(home):
    home.settings_file.write_bytes(b"\xef\xbb\xbf[train]\r\nseed = 3\r\n")
    assert load_settings(home).train.seed == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[train]\nepoch = 2", "rpg.toml: there is no setting train.epoch. Did you mean epochs?"),
        ("[Train]\nepochs = 2", "Did you mean train?"),
        ("contact = 'a@example.org'", "Put contact under [crawl]."),
        ("[train]\nepochs = 'many'", "train.epochs = 'many'"),
        ("[train]\nminutes = nan", "train.minutes"),
        ("train = 3", "write [train]"),
        ("[train\n", "line 1"),
        ("[crawl]\ncontact = 'me'", "e-mail address"),
    ],
)
def test_a_mistake_is_named(home, text, message):
    home.settings_file.write_text(text)
    with pytest.raises(InputError) as error:
        load_settings(home, {"train": {"seed": 1}})
    assert message in str(error.value)


def test_a_wrong_flag_is_not_blamed_on_the_file(home):
    with pytest.raises(InputError, match=r"^train\.epochs = 0"):
        load_settings(home, {"train": {"epochs": 0}})


def test_every_setting_is_described():
    fields = [field for model in SECTIONS.values() for field in model.model_fields.values()]
    assert fields
    assert all(field.description for field in fields)
