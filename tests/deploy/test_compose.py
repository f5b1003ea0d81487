import json
import re
import subprocess
import tomllib
from pathlib import Path
from urllib.request import urlopen

import polars as pl
import psycopg2
import pytest
import yaml

from pipeline.history.instance import DEFAULT_CONFIG
from rpg_crawler.sample.games import sample_posts
from tests.deploy.stack import PORTS, ROOT, Stack, compose_config, services
from tests.servers import LOOPBACK, finished_runs, graphql

PASSWORD = "p@ss/w:rd%20#?"
CORE = {"postgres", "code", "web", "browse", "daemon"}
LAUNCH = """
mutation ($job: String!) {
  launchRun(executionParams: {selector: {
    repositoryLocationName: "rpg-corpus", repositoryName: "__repository__", jobName: $job
  }}) { __typename }
}
"""


@pytest.mark.parametrize("variables", [{}, {"POSTGRES_PASSWORD": ""}])
def test_there_is_no_built_in_password(variables):
    result = compose_config(**variables)
    assert result.returncode != 0
    assert "Put POSTGRES_PASSWORD=... in .env" in result.stderr


@pytest.mark.parametrize(
    ("profile", "added"),
    [("", set()), ("dask", {"scheduler", "worker"}), ("gpu", {"scheduler", "gpu-worker"})],
)
def test_a_profile_adds_workers_and_sends_work_to_them(profile, added):
    found = services(POSTGRES_PASSWORD=PASSWORD, COMPOSE_PROFILES=profile)
    assert set(found) == CORE | added
    assert bool(found["code"]["environment"]["RPG_SCHEDULER"]) == bool(added)
    assert ("nvidia" in json.dumps(found)) == (profile == "gpu")


def test_a_scheduler_that_nothing_would_use_says_so(tmp_path):
    command = services(POSTGRES_PASSWORD=PASSWORD, COMPOSE_PROFILES="dask")["scheduler"]["command"]
    bare = {"executable": "/bin/sh", "env": {"PATH": str(tmp_path)}}
    result = subprocess.run(command, capture_output=True, text=True, **bare)
    assert "COMPOSE_PROFILES" in result.stderr


def test_services_are_checked_private_lasting_and_not_root():
    found = services(POSTGRES_PASSWORD=PASSWORD, COMPOSE_PROFILES="dask,gpu")
    image_user = re.findall(r"^USER (\w+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[-1]
    published = [port for service in found.values() for port in service.get("ports", [])]
    assert [port["host_ip"] for port in published] == [LOOPBACK] * 2
    for name, service in found.items():
        assert service["healthcheck"]["test"][0] == "CMD"
        assert service.get("user", image_user if "build" in service else "0") not in ("root", "0")
        mounts = {mount["type"] for mount in service.get("volumes", [])}
        assert "volume" in mounts or name == "scheduler"


def test_workers_leave_the_filling_of_new_volumes_to_the_code_location():
    found = services(POSTGRES_PASSWORD=PASSWORD, COMPOSE_PROFILES="dask,gpu")
    for name in ("worker", "gpu-worker"):
        assert [mount["volume"]["nocopy"] for mount in found[name]["volumes"]] == [True, True]


def test_dagster_has_a_home_s_settings_but_for_its_storage():
    deployed = yaml.safe_load((ROOT / "deploy" / "dagster.yaml").read_text())
    assert deployed.pop("storage").keys() == {"postgres"}
    assert deployed == yaml.safe_load(DEFAULT_CONFIG.read_text())
    assert deployed["telemetry"] == {"enabled": False}


def test_the_image_gets_every_package_and_extra():
    dockerfile = (ROOT / "Dockerfile").read_text()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    lines = re.findall(r"^COPY (.+) \S+$", dockerfile, re.MULTILINE)
    copied = {name for line in lines for name in line.split()}
    packages = project["tool"]["setuptools"]["packages"]["find"]["include"]
    assert copied >= {package.rstrip("*") for package in packages}
    assert all((ROOT / name).exists() for name in copied)
    assert copied == set(re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    extras = re.search(r'"\.\[(.+)\]"', dockerfile)[1].split(",")
    assert set(extras) <= set(project["project"]["optional-dependencies"])


def test_the_services_complete_a_run_on_postgresql_and_dask(tmp_path):
    posts = tmp_path / "posts.parquet"
    sample_posts().filter(pl.col("story_id") <= 1004).write_parquet(posts)
    stack = Stack(tmp_path, POSTGRES_PASSWORD=PASSWORD, COMPOSE_PROFILES="dask")
    with stack.up():
        imported = stack.execute("code", "rpg", "import", posts)
        assert imported.returncode == 0, imported.stderr

        launched = graphql(stack.url, LAUNCH, job="refresh")
        assert launched["launchRun"]["__typename"] == "LaunchRunSuccess"
        stack.servers["code"].wait_for(lambda: len(finished_runs(stack.url)) == 2, "the run")

        database = psycopg2.connect(
            host=LOOPBACK, port=stack.ports[PORTS["postgres"]], user="dagster", password=PASSWORD
        )
        with database.cursor() as cursor:
            cursor.execute("SELECT status FROM runs")
            assert cursor.fetchall() == [("SUCCESS",), ("SUCCESS",)], stack.servers["code"].log
            cursor.execute(
                "SELECT 1 FROM event_logs WHERE dagster_event_type = 'PIPELINE_ENQUEUED'"
            )
            assert len(cursor.fetchall()) == 1
        database.close()
        report = Path(stack.execute("code", "rpg", "path", "report").stdout.strip())
        assert "The Crown Under the Hill" in report.read_text()
        with urlopen(f"http://{LOOPBACK}:{stack.ports[PORTS['browse']]}/") as games:
            assert b"The Crown Under the Hill" in games.read()
        assert "Receive client connection" in stack.servers["scheduler"].log.read_text()
    assert not list((tmp_path / "data" / "dagster").rglob("*.db"))
