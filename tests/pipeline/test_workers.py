"""The same work on local processes and on a real Dask cluster on loopback."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from distributed import Client

from pipeline import workers
from pipeline.corpus.stages import partitions
from pipeline.defs import side_by_side
from pipeline.settings import PipelineSettings
from tests.conftest import Rpg
from tests.homes import QUICK_TRAINING, add_games
from tests.servers import LOOPBACK, free_ports, running
from warehouse.artifacts import Store
from warehouse.home import Home
from warehouse.members.secret import pseudonym_key

SCRIPTS = Path(sys.executable).parent


@pytest.fixture
def cluster(tmp_path):
    (port,) = free_ports(1)
    address = f"tcp://{LOOPBACK}:{port}"
    quiet = ["--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
    scheduler = [SCRIPTS / "dask", "scheduler", f"--port={port}", *quiet]
    worker = [SCRIPTS / "dask", "worker", address, "--nthreads=1", "--no-nanny", *quiet]
    with ExitStack() as stack:
        for number, command in enumerate([scheduler, worker, worker]):
            stack.enter_context(running(command, tmp_path / f"dask{number}.log", cwd=tmp_path))
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield client


def kill_a_busy_worker(client, pids):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        for worker, tasks in client.processing().items():
            if tasks:
                time.sleep(0.3)
                os.kill(pids[worker], signal.SIGKILL)
                return
        time.sleep(0.01)


def test_a_cluster_builds_what_one_machine_does_though_a_worker_dies(
    cluster, home, rpg, tmp_path, monkeypatch
):
    monkeypatch.setattr(partitions, "PART_BYTES", 20_000)
    add_games(home, 8)
    pseudonym_key(home)
    home.settings_file.write_text(QUICK_TRAINING)
    local = Home(shutil.copytree(home.root, tmp_path / "local"))
    Rpg(local)("interest")

    monkeypatch.setenv("RPG_SCHEDULER", cluster.scheduler.address)
    with ThreadPoolExecutor() as threads:
        threads.submit(kill_a_busy_worker, cluster, cluster.run(os.getpid))
        rpg("build")
    assert len(cluster.nthreads()) == 1
    rpg("interest")
    for kind in ("corpus", "interest_scores"):
        assert Store(home).current(kind).checksums == Store(local).current(kind).checksums

    trained = rpg.json("train", "char-lm", "char-lms")
    assert all(m["dev_perplexity"] < m["unigram_dev_perplexity"] for m in trained.values())
    done = cluster.run_on_scheduler(
        lambda dask_scheduler: dask_scheduler.task_prefixes["publish"].state_counts["memory"]
    )
    assert done == 2


def test_models_train_side_by_side_and_a_failure_stops_only_its_own(home, rpg, monkeypatch):
    monkeypatch.setattr(side_by_side, "MIN_TOKENS", 0)
    monkeypatch.setattr("modeling.lm.training.trainer.train", None)  # so not in this process
    add_games(home, 4)
    home.settings_file.write_text(f"{QUICK_TRAINING}\nlearning_rate = 1e4\n[pipeline]\nworkers = 2")
    stderr = rpg("train", "char-lm", "matcher", exit_code=1).stderr
    assert "diverged" in stderr and "Traceback" not in stderr
    assert Store(home).current("matcher-best")
    assert not list(home.work.glob("*/progress.txt"))


def test_a_script_needs_no_guard_to_start_workers(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from pipeline import settings, workers\n"
        "with workers.pool(settings.PipelineSettings(workers=2)) as pool:\n"
        "    print(pool.submit(abs, -7).result())\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "7\n"


def test_trainings_that_are_still_running_stop_with_their_run():
    with workers.pool_for_few(PipelineSettings(workers=1), tasks=1) as pool:
        pid = pool.submit(os.getpid).result()
        pool.submit(time.sleep, 600)
    assert not is_alive(pid)


def test_no_scheduler_at_the_address_is_named(home, rpg, monkeypatch):
    add_games(home, 3)
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.5)
    monkeypatch.setenv("RPG_SCHEDULER", f"tcp://{LOOPBACK}:{free_ports(1)[0]}")
    assert "No Dask scheduler answers at tcp://" in rpg("build", exit_code=1).stderr


def is_alive(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, 0)
        return True
    return False


def test_an_interrupt_stops_the_worker_processes():
    with pytest.raises(KeyboardInterrupt), workers.pool(PipelineSettings(workers=2)) as pool:
        pid = pool.submit(os.getpid).result()
        for _ in range(2):
            pool.submit(time.sleep, 600)
        raise KeyboardInterrupt
    assert not is_alive(pid)


RPG_WITH_EARLY_CHECKPOINTS = """
from dataclasses import dataclass
from modeling.lm.training import options
from pipeline.cli.main import main

@dataclass(frozen=True)
class Hasty(options.TrainingOptions):
    checkpoint_seconds: float = 0.5

options.TrainingOptions = Hasty
main()
"""


def test_a_cancelled_training_keeps_its_progress(home, tmp_path):
    add_games(home, 4)
    arguments = ["train", "char-lm", "--epochs=1000", "--home", home.root]
    command = [sys.executable, "-c", RPG_WITH_EARLY_CHECKPOINTS, *arguments]
    with running(command, tmp_path / "train.log") as training:
        training.wait_for(lambda: any(home.work.glob("*/*.safetensors")), "a checkpoint")
        training.process.terminate()
        assert training.process.wait(60) == 1
    assert "Stopped." in training.log.read_text()
    assert list(home.work.glob("char-lm-best/*.safetensors"))
    assert Store(home).current("char-lm-best") is None
