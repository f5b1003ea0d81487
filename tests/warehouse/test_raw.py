import json
import shutil
from datetime import UTC, datetime

import polars as pl
import pytest
from deltalake import write_deltalake

from pipeline.importers import import_files
from warehouse import raw
from warehouse.home import Home

LIKED = [{"kind": "like", "count": 2}]


def posts(*numbers, **columns):
    rows = pl.DataFrame({"post_id": [f"mine:{number}" for number in numbers]})
    fixed = {"story_id": "mine:s", "text": "Words.", "changed_at": datetime.now(UTC), **columns}
    return rows.with_columns(**{name: pl.lit(value) for name, value in fixed.items()})


def filled(home):
    raw.stories_table(home, "mine").append(pl.DataFrame({"story_id": ["mine:s"]}))
    table = raw.posts_table(home, "mine")
    table.append(posts(1, 2))
    return table


def visible(home):
    return raw.snapshot(home).posts().collect().height


def test_a_table_of_the_first_format_is_read_and_gains_reactions_under_the_same_version(home):
    table = filled(home)
    old = table.scan().drop("reactions", "player").collect()
    shutil.rmtree(table.path)
    shutil.rmtree(home.state)
    write_deltalake(table.path, old)
    (table.path.parent / "format.json").write_text('{"format_version": 1}')
    version = raw.snapshot(home).fingerprint()
    assert raw.snapshot(home).reactions().collect().is_empty()

    changed = {"post_id": ["mine:1", "mine:2"], "reactions": [LIKED, []]}
    table.update(pl.DataFrame(changed, schema_overrides={"reactions": raw.REACTIONS}))
    assert raw.snapshot(home).fingerprint() == version
    assert sorted(raw.snapshot(home).reactions().collect().rows()) == [
        ("mine:1", "like", 2),
        ("mine:2", None, 0),
    ]
    table.append(posts(3))
    assert pl.read_delta(table.path).schema == raw.POSTS
    assert json.loads((table.path.parent / "format.json").read_text())["format_version"] == 2


def logs(table):
    return sorted((table.path / "_delta_log").iterdir())


def cut(file):
    file.write_bytes(file.read_bytes()[:-200])


DAMAGE = {
    "cut file": lambda table: cut(next(table.path.glob("*.parquet"))),
    "lost file": lambda table: next(table.path.glob("*.parquet")).unlink(),
    "emptied log": lambda table: [file.unlink() for file in logs(table)],
    "blank log": lambda table: [file.write_text("") for file in logs(table)],
    "blank commit": lambda table: logs(table)[-1].write_text(""),
    "cut commit": lambda table: cut(logs(table)[-1]),
    "lost first commit": lambda table: logs(table)[0].unlink(),
    "lost last commit": lambda table: logs(table)[-1].unlink(),
    "lost log": lambda table: shutil.rmtree(table.path / "_delta_log"),
    "lost folder": lambda table: shutil.rmtree(table.path.parent.parent),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_refused_with_a_cure_that_works(home, damage):
    table = filled(home)
    table.append(posts(3))
    DAMAGE[damage](table)
    with pytest.raises(raw.DamagedTableError, match="delete that folder and import"):
        raw.snapshot(home)
    shutil.rmtree(table.path.parent, ignore_errors=True)
    filled(home)
    assert visible(home) == 2


def test_a_table_that_was_put_back_is_refused_until_the_user_accepts_it(home, tmp_path):
    table = filled(home)
    shutil.copytree(home.raw, tmp_path / "backup")
    table.append(posts(3))
    shutil.rmtree(home.raw)
    shutil.copytree(tmp_path / "backup", home.raw)
    with pytest.raises(raw.DamagedTableError, match="lacks its latest changes"):
        raw.snapshot(home)
    shutil.rmtree(table.receipt.parent)
    assert visible(home) == 2


def test_salvage_keeps_the_latest_of_each_row_that_can_be_read(home):
    table = filled(home)
    table.upsert(posts(2, text="Edited."))
    DAMAGE["emptied log"](table)
    table.salvage()
    assert table.scan().sort("post_id").collect()["text"].to_list() == ["Words.", "Edited."]


@pytest.mark.parametrize("name", ["a%20b", "what?", "a#b *"])
def test_an_odd_path_works(tmp_path, name):
    home = Home(tmp_path / name)
    filled(home).upsert(posts(2, 3))
    assert visible(home) == 3
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_importing_again_cures_a_lost_source(home, tmp_path):
    file = tmp_path / "posts.csv"
    file.write_text("story_id,post_id,tab,author,text\ns,1,ic,Bo,Words.\n")
    for _ in range(2):
        shutil.rmtree(home.raw, ignore_errors=True)
        import_files(home, [file], "mine", {})
        assert visible(home) == 1
