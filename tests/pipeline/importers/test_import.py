import random
import re
from datetime import UTC, datetime

import openpyxl
import polars as pl
import pytest

from pipeline.importers import ImportReport, import_files
from pipeline.importers.dates import BadTimeError, order_shown, parse_column
from tests.releases import add, game, games, write_jsonl
from warehouse import raw
from warehouse.errors import InputError
from warehouse.home import Home


def files_of(home):
    return {path: path.read_bytes() for path in home.raw.rglob("*") if path.is_file()}


def posts(home):
    return raw.snapshot(home).posts().sort("story_id", "tab", "position").collect()


def parse_times(values, date_order):
    cells = pl.Series(values)
    times = parse_column(cells, lambda: date_order or order_shown(cells))
    return dict(zip(values, times, strict=True))


def bare(rows, *dropped):
    return [{name: value for name, value in row.items() if name not in dropped} for row in rows]


def test_the_command_maps_columns_and_reports_counts(home, rpg, tmp_path):
    frame = pl.DataFrame(games(1, 2)).rename({"text": "Message", "author": "User Name"})
    frame.write_csv(tmp_path / "a.csv")
    assert "--column author=HEADER" in rpg("import", tmp_path / "a.csv", exit_code=2).stderr
    mapping = ["--column", "text=message", "--column", "author=User Name"]
    counts = rpg.json("import", tmp_path / "a.csv", "--source", "mine", *mapping)
    assert (counts["stories"], counts["posts"], counts["added"]) == (2, 18, 18)
    assert posts(home).row(0)[:6] == (
        "mine:100",
        "mine:1",
        "char",
        0,
        "mine:brisk_otter",
        "brisk_otter",
    )


def test_a_spreadsheets_file_gives_the_same_content_as_parquet(home, tmp_path):
    clean = pl.DataFrame(games(12, 15)).with_columns(pl.col("posted_at").str.to_datetime())
    clean.write_parquet(tmp_path / "clean.parquet")
    saved = clean.with_columns(
        pl.col("story_id").cast(pl.Float64),
        pl.col("post_id").map_elements("{:,}".format, pl.String),
        pl.col("posted_at").dt.strftime("%-m/%-d/%Y %-I:%M %p"),
        pl.col("tab").str.to_uppercase() + " ",
        pl.col("text").str.replace("\n", "\r\n"),
    ).rename(lambda name: name.replace("_", " ").title())
    text = saved.write_csv(separator=";", line_terminator="\r\n")
    (tmp_path / "saved.csv").write_bytes(f"Our games;;\r\n;;\r\n{text};;;\r\n".encode("utf-8-sig"))
    other = Home(tmp_path / "other")
    import_files(home, [tmp_path / "clean.parquet"])
    import_files(other, [tmp_path / "saved.csv"])
    assert posts(other).equals(posts(home))
    assert raw.snapshot(other).fingerprint() == raw.snapshot(home).fingerprint()


@pytest.mark.parametrize("dropped", [(), ("post_id",), ("post_id", "title", "posted_at")])
def test_importing_twice_changes_no_file(home, dropped):
    rows = bare(games(1, 2), *dropped)
    add(home, rows)
    before = files_of(home)
    assert add(home, rows)["unchanged"] == 18
    assert files_of(home) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tab": "story"}, "tab is not one of"),
        ({"author": " "}, "author is missing"),
        ({"text": None}, "text is missing"),
        ({"story_id": None}, "story_id is missing"),
        ({"position": 1.5}, "position is not a whole number"),
        ({"post_id": "5.12E+12"}, "rounded by a spreadsheet"),
        ({"posted_at": "yesterday"}, "posted_at is not a date"),
        ({"posted_at": "01/02/2016"}, "--date-order"),
        ({"post_id": 100}, "differs from the post with that id at .*good.jsonl, line 1"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(home, tmp_path, change, message):
    rows = game(2)
    rows[3] |= change
    files = [
        write_jsonl(tmp_path / "good.jsonl", game(1)),
        write_jsonl(tmp_path / "bad.jsonl", rows),
    ]
    with pytest.raises(InputError, match=f"bad.jsonl, line 4: .*{message}"):
        import_files(home, files)
    assert files_of(home) == {}


@pytest.mark.parametrize(
    ("dropped", "change", "message"),
    [
        ((), {"text": "Other words."}, "imported before with other content"),
        (("post_id",), {"text": "Other words."}, "imported before with other content"),
        ((), {"post_id": 5, "position": 0}, "position 0 in this tab .* is taken"),
        ((), {"post_id": 5, "title": "Another game"}, "another title"),
    ],
)
def test_the_same_ids_never_overwrite_silently(home, dropped, change, message):
    rows = bare(game(1), *dropped)
    add(home, rows)
    before = files_of(home)
    with pytest.raises(InputError, match=f"{message}.*--source"):
        add(home, [rows[0] | change])
    assert files_of(home) == before
    add(home, [rows[0] | change], "second")
    assert posts(home).height == 10


def test_a_later_file_continues_a_story_and_replace_corrects_it(home):
    rows = [row | {"posted_at": "2016-03-21"} for row in game(1)]
    add(home, rows[:4])
    add(home, rows[4:])
    counts = add(home, bare([rows[4] | {"text": "Corrected."}], "posted_at"), replace=True)
    assert counts["replaced"] == 1
    story = posts(home).filter(tab="ic")
    assert story["position"].to_list() == list(range(6))
    assert story.select("post_id", "text").row(2) == ("import:111", "Corrected.")
    assert story["posted_at"].null_count() == 0


def test_times_order_a_tab_that_has_no_positions(home):
    rows = [row | {"character": "Nat"} for row in game(1)[:3]]
    add(home, rows[::-1])
    assert posts(home).select("post_id", "character").rows() == [
        (f"import:{row['post_id']}", "Nat") for row in rows
    ]


def test_invisible_differences_are_evened_out(home):
    add(home, [game(1)[0] | {"author": "Zoe\u0308 ", "text": "Zoe\u0308\u00a0ran.\r\nFar.\0"}])
    assert posts(home).select("author", "text").row(0) == ("Zoë", "Zoë ran.\nFar.")


@pytest.mark.parametrize("source", ["Guild", "../up", "A:b", "", "mine"])
def test_a_source_is_a_plain_name_of_its_own(home, source):
    add(home, game(1), "Mine")
    with pytest.raises(InputError, match="source"):
        add(home, game(1), source)


@pytest.mark.parametrize(
    "value",
    [
        "2016-03-21T15:05:00+01:00",
        "2016-03-21 14:05:00 UTC",
        "21.03.2016 14:05",
        "3/21/16 2:05 PM",
        "2016/03/21 14:05",
        "Mon, 21 Mar 2016 16:05 GMT+2",
        "March 21st, 2016 at 2:05pm",
        "42450.586806",
        "1458569100",
        "1458569100000",
    ],
)
def test_spellings_of_one_time(value):
    assert parse_times([value], None) == {value: datetime(2016, 3, 21, 14, 5, tzinfo=UTC)}


def test_day_and_month_are_settled_by_the_column_or_the_option():
    assert parse_times(["01/02/2016", "13/02/2016"], None)["01/02/2016"].month == 2
    assert parse_times(["01/02/2016"], "mdy")["01/02/2016"].month == 1
    for values in (
        ["13/02/2016", "02/13/2016"],
        ["March 2016"],
        ["14:05"],
        ["1 May 2016 9:00 XYZ"],
    ):
        with pytest.raises(BadTimeError):
            parse_times(values, None)


def test_set_gives_every_row_a_value(home, rpg, tmp_path):
    (tmp_path / "a.csv").write_text("author,text,tab\nWren,**Mira** ran.,story\n,,\n")
    assert "--set story_id=VALUE" in rpg("import", tmp_path / "a.csv", exit_code=2).stderr
    rpg("import", tmp_path / "a.csv", "--set", "story_id=7", "--set", "tab=IC", "--markup", "plain")
    assert posts(home).select("post_id", "text").rows() == [("import:7-ic-0", "**Mira** ran.")]


def test_a_workbook_gives_the_same_content_as_parquet(home, tmp_path):
    clean = pl.DataFrame(games(1, 2)).with_columns(pl.col("posted_at").str.to_datetime())
    clean.write_parquet(tmp_path / "a.parquet")
    book = openpyxl.Workbook()
    for sheet, rows in zip((book.active, book.create_sheet()), (clean[:9], clean[9:]), strict=True):
        for row in (["Our game"], clean.columns, *rows.rows()):
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    import_files(home, [tmp_path / "a.parquet"])
    assert import_files(home, [tmp_path / "a.xlsx"])["unchanged"] == 18


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("warehouse.tabular.json_values.BATCH_ROWS", 4)
    monkeypatch.setattr("pipeline.importers.spool.GROUP_ROWS", 5)
    monkeypatch.setattr("warehouse.raw.data_files.FILE_BYTES", 1)


@pytest.mark.parametrize("dropped", [(), ("post_id",)])
def test_batches_change_nothing(tmp_path, request, dropped):
    rows = bare(games(1, 2, 3), *dropped)
    random.Random(0).shuffle(rows)
    corrected = [row | {"text": "Corrected."} if n % 7 == 0 else row for n, row in enumerate(rows)]

    def imported(name):
        home = Home(tmp_path / name)
        counts = [add(home, rows), add(home, corrected, replace=True), add(home, corrected)]
        return counts, posts(home).rows(), raw.snapshot(home).fingerprint()

    whole = imported("whole")
    request.getfixturevalue("small_batches")
    assert imported("batched") == whole
    assert (whole[0][1]["replaced"], len(whole[1])) == (4, 27)


def test_the_whole_file_settles_a_doubt_and_is_checked_first(home, small_batches):
    rows = [row | {"posted_at": "01/02/2016", "story_id": "1.200"} for row in game(1)]
    rows[-1] |= {"posted_at": "01/30/2016", "story_id": "1.25"}
    with pytest.raises(InputError, match=r"line 10: the post differs .* line 1\."):
        add(home, [*rows, rows[0] | {"story_id": 2}])
    assert files_of(home) == {}
    add(home, rows)
    first = posts(home).row(0, named=True)
    assert (first["story_id"], first["posted_at"].month) == ("import:1.200", 1)


def test_posts_that_earlier_rules_read_are_kept_until_replaced(home):
    row = {"story_id": 1, "tab": "ic", "author": "Wren", "text": "<b>Mira</b> didn&#39;t run."}
    add(home, [row], markup="plain")
    table = raw.posts_table(home, "import")
    table.update(pl.DataFrame({"post_id": ["import:1-ic-0"], "parser_version": [0]}))
    report = ImportReport()
    assert add(home, [row], report=report)["unchanged"] == 1
    assert "--replace" in report.notes[0]
    assert add(home, [row], replace=True)["replaced"] == 1
    assert posts(home)["text"].to_list() == ["Mira didn't run."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "1,ic,moth77,Ana kept her marmalade\n"),
        ("a.csv", "moth77,moth77,Ana kept her marmalade\n"),
        ("a.csv", "story_id,tab,author,text\n1,Ana kept her marmalade,moth77,ic\n"),
        ("a.csv", "story_id,tab,author,text,posted_at\n1,ic,Wren,Hi,moth77 marmalade\n"),
        ("a.csv", "story_id,tab,author,text,post_id\n1,ic,Al,A,moth77\n1,ic,Al,marmalade,moth77\n"),
        ("DDDC.txt", "moth77 marmalade\t1\n"),
    ],
)
def test_an_error_that_dagster_may_store_holds_no_cell(home, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError) as refusal:
        import_files(home, [tmp_path / name])
    assert not re.search("moth77|marmalade", str(refusal.value))


def test_real_prose_arrives_whole(home, shared):
    path = shared / "data/comics/posts.parquet"
    counts = import_files(home, [path])
    assert (counts["stories"], counts["posts"]) == (115, 13_735)
    assert posts(home)["character"].n_unique() == pl.read_parquet(path)["character"].n_unique()
