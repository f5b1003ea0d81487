"""The models section: perplexities, side information, curves, generations and matching."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

from pipeline.web.report.charts import LineChart, learning_chart
from warehouse.artifacts import Artifact
from warehouse.files import read_json

# Louis and Sutton 2018, table 3.
PAPER_TEST_PERPLEXITY = {
    "action-lm": 105.06,
    "action-lms": 96.91,
    "char-lm": 106.12,
    "char-lms": 100.86,
}
_TEXTS = {"action": "Actions", "char": "Sheets"}
_BASELINES = {"unigram": "Unigram", "kneser_ney": "Kneser-Ney"}


def models_section(evaluation: Artifact) -> dict[str, Any]:
    details = evaluation.details
    generations = read_json(evaluation.path / "generations.json", [])
    return {
        "recipe": details["recipe"],
        # A corpus with next to no sheets has no models of them.
        "texts": [
            _text(details, text, _TEXTS[text]) for text in _TEXTS if text in details["baselines"]
        ],
        "notes": details.get("notes", {}),  # the first evaluations have none
        "matching": details["matching"],
        "generations": [
            {"model": model, "prime": prime, "samples": list(samples)}
            for (model, prime), samples in groupby(
                generations, key=lambda sample: (sample["model"], sample["prime"])
            )
        ],
    }


def _text(details: Mapping[str, Any], text: str, title: str) -> dict[str, Any]:
    """What there is to say of the two models of one kind of text."""
    plain, informed = names = f"{text}-lm", f"{text}-lms"
    baselines = [
        {"name": label, "is_model": False, "paper": None, **details["baselines"][text][key]}
        for key, label in _BASELINES.items()
    ]
    models = [
        {"name": name.upper(), "is_model": True, "paper": PAPER_TEST_PERPLEXITY[name]}
        | details["perplexity"][name]
        for name in names
    ]
    rows = [*baselines, *models]
    return {
        "key": text,
        "title": title,
        "rows": rows,
        "decimals": _decimals([row[split] for row in rows for split in ("dev", "test")]),
        "best_test": min((row["test"] for row in rows if row["test"]), default=None),
        "unknown": details["unk_rate"][text],
        "gain": details["side_gain"].get(text),
        "paper_gain": 1 - PAPER_TEST_PERPLEXITY[informed] / PAPER_TEST_PERPLEXITY[plain],
        "chart": _chart(details["curves"], names),
    }


def _decimals(figures: list[float | None]) -> int:
    """As few as show different figures to be different."""
    distinct = set(filter(None, figures))
    enough = (n for n in (1, 2) if len({round(it, n) for it in distinct}) == len(distinct))
    return next(enough, 3)


def _chart(curves: Mapping[str, Any], names: tuple[str, str]) -> LineChart | None:
    return learning_chart(
        {
            name.upper(): [
                (point["step"], point["dev_perplexity"])
                for point in curves.get(name, [])
                if point["dev_perplexity"]
            ]
            for name in names
        }
    )
