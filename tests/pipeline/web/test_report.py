import math
import random
import re
import shlex

import polars as pl
import pytest
from click.testing import CliRunner
from selectolax.lexbor import LexborHTMLParser

from modeling.lm.evaluation.notes import gain_note
from pipeline.cli.main import main
from pipeline.importers import import_files
from pipeline.sample_home import claim_for_sample
from pipeline.web.report import stories
from pipeline.web.report.charts import SPARKLINE_POINTS, LineChart, learning_chart, sparkline
from pipeline.web.report.page import ReportSources, render
from pipeline.web.templating import mark
from tests.homes import add_games, games
from tests.pipeline.web.building import build_report
from warehouse.artifacts import Outcome, Spec, Store
from warehouse.files import write_json


def texts(html, selector):
    html = html if isinstance(html, str) else html.read_text(encoding="utf-8")
    return [" ".join(node.text().split()) for node in LexborHTMLParser(html).css(selector)]


def test_an_empty_home_gets_a_page_that_says_what_to_run(home):
    commands = texts(build_report(home), ".notice code:first-of-type")
    assert commands == ["rpg build", "rpg evaluate --recipe best", "rpg interest"]


def test_the_demo_s_report_says_that_its_games_are_samples_and_its_commands_work(home):
    claim_for_sample(home)
    add_games(home, 4)
    report = build_report(home, "corpus")
    assert "model-written" in texts(report, "header .notice")[0]
    (command,) = texts(report, "#example + .note code")
    printed = CliRunner().invoke(main, shlex.split(command)[1:], catch_exceptions=False).stdout
    assert "|ENT]" in printed and "(train)" in printed


def test_the_funnel_adds_up_and_the_paper_stands_beside_the_corpus(home):
    add_games(home, 4)
    report = build_report(home, "corpus")
    for card in (1, 2, 3):
        (read,) = texts(report, f"#funnel .card:nth-child({card}) h4 span")
        parts = texts(report, f"#funnel .card:nth-child({card}) .value")
        assert read == f"{sum(int(part.lstrip('−').replace(',', '')) for part in parts):,} read"
    assert texts(report, "#funnel h4")[1] == f"Posts {games(4).height} read"
    assert texts(report, "#statistics tbody tr:first-child td") == ["4", "1,544"]
    assert ["ENT" in sample.split() for sample in texts(report, "#example dd")] == [True, True]
    assert len(texts(report, ".notice")) == 2


def test_stories_are_ranked_and_older_scores_are_said_to_be_so(home, monkeypatch):
    monkeypatch.setattr(stories, "STORIES_SHOWN", 3)
    add_games(home, 4)
    report = build_report(home, "interest_scores")
    scores = pl.read_parquet(Store(home).current("interest_scores").path / "stories.parquet")
    assert texts(report, ".title") == scores.sort("score", descending=True)["title"][:3].to_list()
    assert texts(report, "#stories > p")[0].startswith("The first 3 of 4 scored stories")
    assert texts(report, "#stories .notice") == []
    assert str(home.root) not in report.read_text(encoding="utf-8")
    assert "makes nobody anonymous" in texts(report, "#privacy")[0]

    # The figures on the page account for the score, and each is defined.
    shown = [
        float(v.lstrip("×").replace("−", "-"))
        for v in texts(report, "details:nth-of-type(1) .value")
    ]
    *added, first_factor, second_factor = shown
    score = first_factor * second_factor / (1 + math.exp(-sum(added)))
    assert score == pytest.approx(scores["score"].max(), abs=0.02)
    named = texts(report, ".parts li > :first-child, .story dt")
    assert set(named) == set(texts(report, "#meanings dt"))
    assert all(texts(report, "#meanings dd"))

    first = Store(home).current("corpus").version
    add_games(home, 1, skip=4)
    stale, other = texts(build_report(home, "corpus"), "#stories .notice")
    assert "out of date" in stale and first in other


def test_a_corpus_of_which_nothing_survives_has_a_report(home, tmp_path):
    (tmp_path / "posts.csv").write_text("story_id,tab,author,text\n1,ic,ann,Hm.\n2,ooc,bo,Hi\n")
    import_files(home, [tmp_path / "posts.csv"])
    report = build_report(home, "interest_scores")
    assert texts(report, "#funnel .strong .value") == ["0", "0", "0"]
    assert any("not scored" in note for note in texts(report, "#stories .note"))


def evaluation(home, gain, test=50.0, baseline=None):
    splits = {"train": 40.0, "dev": test, "test": test}
    counted = splits | {"test": baseline or test}
    models = [f"{text}-{kind}" for text in ("action", "char") for kind in ("lm", "lms")]
    details = {
        "recipe": "best",
        "perplexity": dict.fromkeys(models, splits),
        "baselines": {t: {"unigram": counted, "kneser_ney": counted} for t in ("action", "char")},
        "unk_rate": dict.fromkeys(("action", "char"), splits),
        "side_gain": dict.fromkeys(("action", "char"), gain),
        "matching": {"accuracy": None},
        "curves": {model: [{"step": 1, "dev_perplexity": test}] for model in models},
    }
    if gain:
        details["notes"] = {"action_gain": gain_note("action", gain, details["perplexity"])}

    def build(folder):
        sample = {"model": "char-lms", "prime": "ENT is", "context": "x", "text": "ENT is <unk>"}
        write_json(folder / "generations.json", [sample])
        return Outcome(details=details)

    return render(ReportSources(evaluation=Store(home).publish(Spec("evaluation", 1, {}), build)))


@pytest.mark.parametrize(
    ("gain", "low", "high", "said"),
    [
        (0.05, 0.02, 0.08, "5.0% lower .* it helps"),
        (0.01, -0.02, 0.04, "1.0% lower .* it may be chance"),
        (-0.05, -0.08, -0.02, "5.0% higher .* it harms"),
        (0.05, None, None, "5.0% lower .* 3 test stories cannot tell"),
    ],
)
def test_the_gain_is_read_out_whichever_way_it_goes(home, gain, low, high, said):
    figures = {"gain": gain, "low": low, "high": high, "stories": 9 if low else 3, "characters": 12}
    figures |= {"conditioned": 50 * (1 - gain), "control": 50.0, "control_name": "action-lm-best"}
    page = evaluation(home, figures | {"seeds": 1, "seed_values": [0]})
    assert re.search(said, texts(page, "#gain .card")[0])
    assert "action-lm-best, the same network" in texts(page, "#gain .card")[0]
    assert texts(page, "#generations dd") == ["ENT is <unk>"]


def test_an_evaluation_without_held_out_text_shows_no_figure_for_it(home):
    page = evaluation(home, gain=None, test=None)
    assert texts(page, "#perplexity tbody tr:nth-child(3) td")[:3] == ["40.0", "–", "–"]
    assert texts(page, ".best") == []
    assert "None" not in texts(page, "main")[0]


def test_close_perplexities_get_the_decimals_that_tell_them_apart(home):
    page = evaluation(home, gain=None, test=2.71, baseline=2.74)
    assert (
        texts(page, "#perplexity .card:first-child td:nth-child(4)")[:4]
        == ["2.74"] * 2 + ["2.71"] * 2
    )


def test_keywords_are_marked_in_their_inflections_alone():
    text = "Cooks packed (a+b) and cried, hoping to stop; she stopped at the cookie package."
    pieces = mark(text, ["cook", "pack", "a+b", "cry", "hope", "stop"])
    assert "".join(piece for piece, _ in pieces) == text
    marked = [piece for piece, is_marked in pieces if is_marked]
    assert marked == ["Cooks", "packed", "a+b", "cried", "hoping", "stop", "stopped"]


@pytest.mark.parametrize("seed", range(30))
def test_charts_stay_in_their_boxes(seed):
    rng = random.Random(seed)
    count = rng.choice([1, 2, 7, 5000])
    values = [rng.choice([3.0, 10 ** rng.uniform(0, 5)]) for _ in range(count)]
    chart = learning_chart({"model": list(enumerate(values))})
    assert 1 <= len(chart.x_ticks) <= 6
    assert chart.y_ticks
    for x, y in chart.lines["model"]:
        assert LineChart.left <= x <= LineChart.right
        assert LineChart.top <= y <= LineChart.bottom
    line = sparkline([None, *values])
    assert 1 <= len(line) <= SPARKLINE_POINTS
    assert all(0 <= x <= 100 and 0 <= y <= 100 for x, y in line)
