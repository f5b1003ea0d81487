import subprocess
import sys

import dagster as dg
import pytest

from pipeline.defs import defs
from pipeline.settings import SECTIONS

HEAVY = {"torch", "spacy", "gensim", "scrapy", "polars", "numpy", "matplotlib"}


@pytest.fixture
def definitions(home, monkeypatch):
    monkeypatch.setenv("RPG_HOME", str(home.root))
    return defs()


def test_the_public_names(definitions):
    dg.Definitions.validate_loadable(definitions)
    groups = {}
    for spec in definitions.resolve_all_asset_specs():
        assert spec.description
        groups.setdefault(spec.group_name, set()).add(spec.key.to_user_string())
    assert groups == {
        "crawl": {"forum_posts", "imported_posts"},
        "corpus": {"filtered_sentences", "normalized_tokens", "splits", "corpus"},
        "models": {
            "word_vectors",
            "action_lm",
            "action_lms",
            "char_lm",
            "char_lms",
            "matcher",
            "evaluation",
            "comparison",
        },
        "interestingness": {"interest_scores", "surprisal"},
        "events": {"events"},
        "report": {"report"},
    }
    assert {job.name for job in definitions.jobs} == {"refresh", "retrain"}
    assert {
        it.name: it.default_status.value for it in definitions.schedules + definitions.sensors
    } == {
        "daily_recrawl": "STOPPED",
        "retrain_on_growth": "STOPPED",
        "close_killed_runs": "RUNNING",
        "mirror_status": "RUNNING",
    }


def test_the_recrawl_never_trains(definitions):
    selected = definitions.resolve_job_def("refresh").asset_layer.executable_asset_keys
    names = {key.to_user_string() for key in selected}
    assert {"forum_posts", "corpus", "interest_scores", "report"} <= names
    assert names.isdisjoint({"action_lm", "action_lms", "char_lm", "char_lms", "matcher"})


def test_every_check_blocks(definitions):
    checks = [check for asset in definitions.assets for check in asset.check_specs]
    assert {check.name for check in checks} >= {
        *("schema", "unique_ids", "rows_accounted_for", "disjoint_splits", "no_leaked_handle"),
        *("complete", "fresh", "beats_unigram"),
    }
    assert all(check.blocking and check.description for check in checks)


def test_the_launchpad_offers_every_setting_with_its_type(definitions):
    config = definitions.resources["warehouse"].get_resource_definition().config_schema
    schema = {name: field.config_type.fields for name, field in config.config_type.fields.items()}
    assert {name: set(fields) for name, fields in schema.items()} == {
        name: set(model.model_fields) for name, model in SECTIONS.items()
    }
    assert schema["train"]["epochs"].config_type.inner_type.key == "IntSourceType"
    assert schema["train"]["recipe"].config_type.inner_type.config_values == [
        "best",
        "paper",
        "tuned",
    ]
    assert schema["crawl"]["delay"].description.endswith("Default: 1.0.")


def modules_after(code, home):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=home.root, capture_output=True, text=True, check=True
    )
    return set(done.stdout.split())


def test_definitions_load_without_heavy_libraries_and_write_nothing(home):
    loaded = modules_after("from pipeline.defs import defs\ndefs().get_repository_def()", home)
    assert "dagster" in loaded
    assert loaded & HEAVY == set()
    assert list(home.root.iterdir()) == []


def test_help_and_status_do_not_load_dagster(home):
    modules_after("from pipeline.asset_graph import asset_graph; asset_graph()", home)
    run = "from pipeline.cli.main import main\nmain([{!r}], standalone_mode=False)".format
    assert modules_after(run("--help"), home) & {*HEAVY, "dagster", "pydantic"} == set()
    assert modules_after(run("status"), home) & {"dagster", "torch", "spacy", "scrapy"} == set()
    assert list(home.root.iterdir()) == []
