import csv
import io

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from pipeline.cli.formats import table_with_notes

NAMES = ["a|b <i>c</i> **d** _e_ [f](g) `h` \\ &amp; ~~i~~ run_2", "=SUM(1,2)", '[x] 5% {y}\n"z"']
ROWS = [{"model": name, "dev": 1234.5678, "test": None} for name in NAMES]


def written(form):
    return table_with_notes(ROWS, form, "A heading", "A note.")


def test_markdown_shows_each_name_as_it_was_typed():
    html = MarkdownIt().enable(["table", "strikethrough"]).render(written("markdown"))
    rows = [[cell.text() for cell in row.css("td")] for row in LexborHTMLParser(html).css("tr")]
    assert rows[1:] == [[name.replace("\n", " "), "1,234.57", ""] for name in NAMES]


def test_csv_keeps_every_digit_and_guards_a_formula(capsys):
    rows = list(csv.DictReader(io.StringIO(written("csv"))))
    assert [row["model"] for row in rows] == [NAMES[0], "'=SUM(1,2)", NAMES[2]]
    assert (rows[0]["dev"], rows[0]["test"]) == ("1234.5678", "")
    assert "A note." in capsys.readouterr().err


def test_latex_escapes_its_special_characters():
    lines = written("latex").splitlines()
    assert lines[0] == r"\begin{tabular}{lrl}"
    assert r"\textbackslash{} \&amp; \textasciitilde{}" in lines[4] and r"run\_2" in lines[4]
    assert lines[6] == r'{[}x] 5\% \{y\} "z" & 1,234.57 &  \\'
