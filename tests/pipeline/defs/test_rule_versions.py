"""When rules change their output, the version must change too, or users keep the old output."""

from benchmarks.corpus.building import build_assets
from pipeline.corpus.stages import drivers
from tests.pipeline.defs import fingerprints as prints
from warehouse.files import read_json


def assert_recorded(found):
    recorded = read_json(prints.RECORD)
    changed = prints.changed_under_one_version(recorded, found)
    assert not changed, f"The output of {changed[0]} has changed, so raise its code_version."
    new = [
        name for name in found if found[name]["version"] != recorded.get(name, {}).get("version")
    ]
    assert not new, f"{new[0]} has a new version. Record its output: {prints.COMMAND}"


def test_the_text_rules_give_what_they_gave_under_this_version(tmp_path):
    home = prints.home_of_every_style(tmp_path)
    build_assets(home, *prints.UNTRAINED)
    assert_recorded(prints.fingerprints(home, prints.UNTRAINED))


def test_training_gives_what_it_gave_under_this_version(first_run):
    assert_recorded(prints.fingerprints(first_run[0], prints.TRAINED))


def test_a_changed_rule_is_noticed(first_run, tmp_path, monkeypatch):
    names = ["filtered_sentences", "normalized_tokens"]
    normalize = drivers.normalize_part

    def stricter(*arguments, **options):
        return normalize(*arguments, **options | {"min_tokens": 30})

    monkeypatch.setattr(drivers, "normalize_part", stricter)
    home = prints.home_for_training(tmp_path)
    build_assets(home, *names)
    before, after = (prints.fingerprints(each, names) for each in (first_run[0], home))
    assert prints.changed_under_one_version(before, after) == ["normalized_tokens"]
