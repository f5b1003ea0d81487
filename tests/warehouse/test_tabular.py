import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from datetime import datetime

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warehouse import tabular
from warehouse.errors import InputError
from warehouse.tabular import TableReading, grid, parquet, read_batches, read_table, read_text

ROWS = [{"id": "1", "text": '"Run," Zoë said;\nshe ran.'}, {"id": "2", "text": "a\tb"}]


def delimited(rows, separator=",", line_end="\n"):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=separator, lineterminator=line_end)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def zipped(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("inner.csv", data)
    return archive.getvalue()


def workbook(**sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


CSV = delimited(ROWS).encode()
JSONL = "".join(json.dumps(row) + "\r\n\r\n" for row in ROWS).encode()
FILES = {
    "a.csv.gz": gzip.compress(CSV),
    "a.csv.bz2": bz2.compress(CSV),
    "a.jsonl.xz": lzma.compress(JSONL),
    "a.jsonl.zst": pa.compress(JSONL, "zstd", asbytes=True),
    "a.csv.zip": zipped(CSV),
    "array.json": json.dumps(ROWS, indent=2).encode(),
    "EXCEL.CSV": ("sep=;\r\n" + delimited(ROWS, ";", "\r\n") + ";\r\n;\r\n").encode("utf-8-sig"),
    "titled.csv": b"My posts, March\n,\n" + CSV.replace(b"id,text", b" ID , Text "),
    "unicode.txt": delimited(ROWS, "\t", "\r\n").encode("utf-16"),
    "mysql.csv": b'id,text\n1,"\\"Run,\\" Zo\xc3\xab said;\\nshe ran."\n2,a\\tb\n',
    "book.xlsx": workbook(
        Notes=[["About these posts"]],
        March=[["My posts"], [], ["ID", "Text"], [1, ROWS[0]["text"]]],
        April=[["Text", "ID"], [], [ROWS[1]["text"], 2]],
    ),
    "joined.csv": (delimited(ROWS[:1]) + delimited(ROWS[1:])).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_rows(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    assert read_table(tmp_path / name).to_dicts() == ROWS


def test_parquet_keeps_its_types(tmp_path):
    pl.DataFrame({"Story ID": [1], "Text": ["x"]}).write_parquet(tmp_path / "a [1].parquet")
    assert read_table(tmp_path / "a [1].parquet").to_dicts() == [{"story_id": 1, "text": "x"}]


@pytest.mark.parametrize("texts", [['"Run," she said.', "Fine"], ['"Wait', 'for me"']])
def test_dialogue_survives_a_tsv_without_quoting(tmp_path, texts):
    (tmp_path / "a.tsv").write_text("id\ttext\n" + "".join(f"1\t{text}\n" for text in texts))
    assert read_table(tmp_path / "a.tsv")["text"].to_list() == texts


def test_lines_are_those_of_the_file(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"Title\n\n" + CSV)
    assert next(read_batches(tmp_path / "a.csv", TableReading(["text"]))).lines == [4, 6]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", CSV + b"3,x,y\n", "line 5: 3 cells"),
        ("a.csv", CSV + b"3\n", "line 5: 1 cells"),
        ("a.csv", CSV + b'3,"open\n4,x\n', "line 5: unexpected end"),
        ("a.csv", "id,text\n1,Zoë\n".encode("cp1252"), "line 2: this is not utf-8.*cp1252"),
        ("a.csv", b"text,Text\n1,2\n", "two columns called 'text'"),
        ("a.csv.gz", gzip.compress(CSV)[:-9], "cannot be read"),
        ("a.jsonl", b'{"text": "a"}\n{"text": \n', "line 2: not valid JSON"),
        ("a.jsonl", b'{"text": "a"}\n7\n', "line 2: expected a JSON object"),
        ("a.jsonl", b'{"text": "a"}\n{"text": "\\ud800"}\n', "line 2: text holds half"),
        ("a.jsonl", b'{"a":' * 5000, "line 1: .*nested too deeply"),
        ("a.parquet", CSV, "not a readable Parquet file"),
        ("a.xlsx", b"PK", "not a readable Excel workbook"),
        ("a.xls", CSV, "workbook cannot be read. Save it as"),
        ("a.csv", workbook(Posts=[["text"]]), "not plain text, but a workbook"),
        ("a.json", json.dumps(ROWS).encode()[:-1], "cut off"),
        ("a.jsonl", JSONL[:20], "cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_table(tmp_path / name)


def test_the_size_limit_counts_unpacked_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(tabular, "MAX_WHOLE_TABLE_BYTES", 1000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CSV * 100))
    with pytest.raises(InputError, match="Split it"):
        read_table(tmp_path / "a.csv.gz")


@pytest.mark.parametrize(
    ("name", "start", "filler", "message"),
    [
        ("a.csv.zst", b"", b"\n", "is empty"),
        ("a.csv.zst", b"id,text\n", b"\n", "rows are empty"),
        ("a.csv.zst", b"id,text\n1,", b"a", "line 2: the row has over"),
        ("a.csv.zst", b'id,text\n1,"', b"many words\n" * 8, "line 2: the row has over"),
        ("a.jsonl.zst", b'{"text": "', b"a", "line 1: one value has over"),
    ],
    ids=["blank", "blank rows", "cell", "open quote", "JSON string"],
)
def test_a_file_past_a_limit_is_refused_unread(tmp_path, monkeypatch, name, start, filler, message):
    monkeypatch.setattr(grid, "MAX_EMPTY_ROWS", 1000)
    # The stream ends in rubbish, which only a reader that went on would meet.
    packed = pa.compress(start + filler * (90_000_000 // len(filler)), "zstd", asbytes=True)
    (tmp_path / name).write_bytes(packed + b"rubbish")
    with pytest.raises(InputError, match=message):
        list(read_batches(tmp_path / name, TableReading(["text"])))


@pytest.mark.parametrize("options", [{}, {"use_dictionary": False, "data_page_version": "2.0"}])
def test_parquet_pages_set_the_batch_and_the_limit(tmp_path, monkeypatch, options):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"text": ["a" * 1_000_000] * 30}), path, **options)
    assert max(rows.frame.height for rows in read_batches(path, TableReading(["text"]))) < 15
    monkeypatch.setattr(parquet, "MAX_PAGE_BYTES", 500_000)
    pq.write_table(pa.table({"text": ["a"] * 5000 + ["b" * 600_000]}), path, **options)
    with pytest.raises(InputError, match="'text' has a cell"):
        read_table(path)


def test_json_values_may_straddle_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("warehouse.tabular.json_cursor.BLOCK", 3)
    rows = [{"id": 1234567, "text": "é\n" * n, "more": [True, None]} for n in range(9)]
    (tmp_path / "a.json").write_text(json.dumps(rows, indent=1))
    [read] = read_batches(tmp_path / "a.json", TableReading(["text"]))
    assert read.frame["text"].to_list() == [row["text"] for row in rows]
    assert read.lines == list(range(2, 74, 8))


def test_a_repeated_header_is_reported(tmp_path, capsys):
    (tmp_path / "a.csv").write_bytes(FILES["joined.csv"])
    read_table(tmp_path / "a.csv")
    assert "line 4 repeats the header" in capsys.readouterr().err


def test_a_workbooks_cells_become_text(tmp_path):
    cells = [datetime(2016, 3, 21, 14, 5), 1.0609537535508e18, "One_x000D_\ntwo"]
    (tmp_path / "a.xlsx").write_bytes(workbook(Posts=[["when", "id", "text", "note"], cells]))
    expected = ("2016-03-21T14:05:00", "1.060954E+18", "One\r\ntwo", "")
    assert read_table(tmp_path / "a.xlsx").row(0) == expected
    with pytest.raises(InputError, match="but a workbook"):
        read_text(tmp_path / "a.xlsx")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text('a",;\t\n é'), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_whatever_csv_writes_is_read_back(tmp_path_factory, texts, separator):
    rows = [{"id": str(n), "text": f"x{text}"} for n, text in enumerate(texts)]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_text(delimited(rows, separator), encoding="utf-8")
    assert read_table(path).to_dicts() == rows
