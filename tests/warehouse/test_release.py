import json
import random
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import polars as pl
import pyarrow.parquet as pq
import pytest

from warehouse import open_release
from warehouse.errors import InputError
from warehouse.releases import schemas
from warehouse.releases.row_groups import RowGroups


def test_walk_from_a_story_to_a_characters_actions(release):
    story = release.story("import:2")
    assert (story.title, story) == ("The foundry", release.story(2))
    ana = next(each for each in story.characters() if each.name == "Ana Roe")
    assert ana.story == story
    assert ana.sheet().text.startswith("Name: Ana Roe")
    assert [action.post_id for action in ana.actions()] == ["import:201", "import:202"]
    assert ana.actions()[0].tokens[0][:4] == ["ENT", "carried", "a", "lantern"]
    held_out = next(release.stories("test")).characters()[0]
    assert held_out.description()[-1][:3] == ["ENT", "grew", "up"]
    assert story.posts("ic")[0].posted_at == datetime(2016, 3, 3, 14, 1, tzinfo=UTC)


def test_a_character_has_fields_and_readable_segments_with_a_sheet_or_without(played):
    story = played.story("import:test")
    ana, tomas = story.characters()
    assert (ana.evidence, ana.sheet().tab, ana.fields()) == ("sheet", "char", {"age": "31"})
    assert (tomas.evidence, tomas.sheet(), tomas.fields()) == ("play", None, {})
    assert tomas.description() == []
    said = [(segment.kind, segment.text) for segment in tomas.segments()]
    assert said[:2] == [("speech", '"Nobody living,"'), ("action", "Tomas said.")]
    assert [segment.text for segment in story.segments("ooc")] == ["((Perception 1d20+3))"]
    assert len(list(played.segments())) == played.table("segments").height


def test_a_release_of_format_1_opens_and_says_what_it_lacks(first_release):
    assert len(list(first_release.posts())) == first_release.counts["posts"] == 27
    ana = first_release.story(2).characters()[0]
    assert (ana.name, ana.evidence, len(ana.actions())) == ("Ana Roe", "sheet", 2)
    assert ana.sheet().text.startswith("Name: Ana Roe")
    for lacking in (ana.segments, ana.fields):
        with pytest.raises(InputError, match="rpg build"):
            lacking()


def test_walking_and_frames_agree(release):
    by_story = [post for story in release.stories() for post in story.posts()]
    assert by_story == list(release.posts())
    assert by_story == release.table("posts").select(by_story[0]._fields).rows()
    assert len(list(release.characters())) == len(release.to_pandas("characters")) == 18
    assert {action.story_id for action in release.actions("test")} == {
        story.story_id for story in release.stories("test")
    }


def test_mistakes_are_named(release, home):
    with pytest.raises(KeyError, match="no story 'import:99'"):
        release.story("import:99")
    with pytest.raises(ValueError, match="train, dev, test"):
        release.stories("validation")
    with pytest.raises(ValueError, match="no table 'post'"):
        release.table("post")
    with pytest.raises(InputError, match="rpg build"):
        open_release(home.root)


def test_a_copy_opens_anywhere_unless_its_format_is_newer(release, tmp_path):
    copy = shutil.copytree(release.path, tmp_path / "copy [1]")
    assert open_release(copy).table("posts").equals(release.table("posts"))
    manifest = json.loads((copy / "manifest.json").read_bytes())
    (copy / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(InputError, match=r"format version 99.*Upgrade"):
        open_release(copy)


def test_reading_imports_nothing_heavy(release):
    program = (
        "import sys, warehouse; warehouse.open_release(sys.argv[1]).story(1).posts();"
        "print(*{'dagster', 'torch', 'polars', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, release.path]).strip() == b""


@pytest.mark.parametrize("seed", range(3))
def test_one_story_is_read_from_its_own_row_groups_alone(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(schemas, "ROW_GROUP_BYTES", 400)
    generator = random.Random(seed)
    sizes = {f"s:{n}": generator.randint(1, 12) for n in range(60)}
    rows = [(f"c{n}", s, "train", [["x"]]) for s in sorted(sizes) for n in range(sizes[s])]
    names = schemas.TABLES["descriptions"].schema.names
    path = tmp_path / "part.parquet"
    schemas.write_table("descriptions", pl.DataFrame(rows, names, orient="row"), path)
    assert pq.read_metadata(path).num_row_groups > 20

    reads = []
    read_row_group = pq.ParquetFile.read_row_group
    monkeypatch.setattr(
        pq.ParquetFile, "read_row_group", lambda *a, **k: reads.append(1) or read_row_group(*a, **k)
    )
    for story_id in sizes:
        reads.clear()
        found = list(RowGroups([path], names).of_story(story_id))
        assert found == [row for row in rows if row[1] == story_id]
        assert len(reads) <= 3
    assert list(RowGroups([path], names)) == rows
