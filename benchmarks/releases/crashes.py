"""Kill each writer at a random moment, or stop its files from growing, and look at what is left.

python -m benchmarks.releases.crashes [TRIALS]
"""

import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from tqdm import tqdm

from benchmarks.corpus.building import build_release
from benchmarks.releases.decoding import holders
from pipeline.cli.base import table
from pipeline.forgetting.removal import forget
from pipeline.importers import import_files
from rpg_crawler.sample.games import sample_posts
from warehouse import open_release, raw
from warehouse.artifacts import Store
from warehouse.exports import export
from warehouse.home import Home
from warehouse.releases import versions
from warehouse.unfinished import is_forgetting


def build(home: Home, min_tokens: int = 5) -> None:
    build_release(home, corpus={"min_tokens": min_tokens})


def export_once(home: Home) -> None:
    if not (home.root / "out").exists():
        export(open_release(home.root), "jsonl", home.root / "out")


def prune(home: Home) -> None:
    for artifact in versions.prunable(Store(home), 0, None):
        Store(home).withdraw(artifact.kind, artifact.version)


WRITERS: dict[str, Callable[[Home], object]] = {
    "import": lambda home: import_files(home, [home.root / "more.parquet"], replace=True),
    "build": lambda home: build(home, min_tokens=8),
    "export": export_once,
    "prune": prune,
    "forget": lambda home: forget(home, (home.root / "member.txt").read_text()),
}


@dataclass(frozen=True)
class State:
    """What a reader sees. Reading it fails if anything published is damaged."""

    raw: str
    release: str | None
    artifacts: tuple[str, ...]
    exported: tuple[bytes, ...]

    @classmethod
    def of(cls, home: Home) -> "State":
        store = Store(home)
        artifacts = versions.everything(store)
        for artifact in artifacts:
            assert not artifact.damaged_files(), f"{artifact.path} is damaged"
            # A release outlives the stages before it.
            for kind, version in artifact.spec.inputs.items() if artifact.kind != "corpus" else ():
                assert kind not in store.kinds() or store.get(kind, version)
        current = store.current("corpus")
        if current:
            assert len(list(open_release(home.root).posts())) == current.counts["posts"]
        return cls(
            raw.snapshot(home).fingerprint(),
            current.version if current else None,
            tuple(sorted(map(versions.label, artifacts))),
            tuple(path.read_bytes() for path in sorted(home.root.glob("out/*"))),
        )


def make_home(root: Path, games: int, *, crawled: bool = False) -> Home:
    """A home with two releases, a file of new and corrected posts, and a member to forget."""
    home, posts = Home(root), sample_posts()
    root.mkdir()
    posts = posts.filter(pl.col("story_id").rank("dense") <= games)
    posts.filter(pl.col("story_id") < pl.col("story_id").max()).write_parquet(
        root / "first.parquet"
    )
    posts.with_columns(pl.col("text") + " Edited.").write_parquet(root / "more.parquet")
    (root / "member.txt").write_text(posts["author"][0])
    import_files(home, [root / "first.parquet"])
    if crawled:
        from rpg_crawler.crawl import crawl
        from rpg_crawler.sample.server import SampleForum
        from rpg_crawler.settings import CrawlSettings

        with SampleForum(posts) as forum:
            crawl(home, CrawlSettings(site=forum.url, contact="me@example.org", delay=0))
    build(home, min_tokens=6)
    build(home)
    return home


class Trials:
    """Interruptions of one writer, each on a fresh copy of a home."""

    def __init__(self, template: Home, writer: str, scratch: Path) -> None:
        self.template, self.writer, self.home = template, writer, Home(scratch / "trial")
        self.before = State.of(template)
        with self._start() as child:
            start = time.perf_counter()
            assert child.stdout and child.stdout.readline() == b"done\n"
            self.seconds = time.perf_counter() - start
        self.after = State.of(self.home)
        assert self.after != self.before

    def kill(self, generator: random.Random) -> bool:
        """Whether the kill came before the writer had finished."""
        with self._start() as child:
            time.sleep(generator.uniform(0, self.seconds))
            child.kill()
            return self._check(child)

    def fill_disk(self, generator: random.Random) -> bool:
        """Whether the writer ran out of room."""
        with self._start(room=int(2 ** generator.uniform(6, 15))) as child:
            return self._check(child)

    def _start(self, room: int = resource.RLIM_INFINITY) -> subprocess.Popen[bytes]:
        shutil.rmtree(self.home.root, ignore_errors=True)
        shutil.copytree(self.template.root, self.home.root, symlinks=True)
        command = [sys.executable, "-m", __spec__.name, self.writer, str(self.home.root), str(room)]
        child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert child.stdout and child.stdout.readline() == b"ready\n"
        return child

    def _check(self, child: subprocess.Popen[bytes]) -> bool:
        interrupted = child.communicate()[0] != b"done\n"
        # While a removal is unfinished, readers are refused.
        left = self.before if is_forgetting(self.home) else State.of(self.home)
        if self.writer != "forget":
            for part in ("raw", "release", "exported"):
                assert getattr(left, part) in (
                    getattr(self.before, part),
                    getattr(self.after, part),
                )
        WRITERS[self.writer](self.home)
        assert (redone := State.of(self.home)) == self.after, (self.writer, redone, self.after)
        if self.writer == "forget":
            member = (self.home.root / "member.txt").read_text()
            files = holders(self.home.root, member)[member]
            assert set(files) <= {"first.parquet", "more.parquet", "member.txt"}, files
        return interrupted


def write(writer: str, root: str, room: str) -> None:
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(room), resource.RLIM_INFINITY))
    print("ready", flush=True)
    WRITERS[writer](Home(Path(root)))
    print("done", flush=True)


def main(count: int = 20) -> None:
    generator, rows = random.Random(0), []
    with tempfile.TemporaryDirectory() as scratch:
        template = make_home(Path(scratch, "home"), games=12, crawled=True)
        for writer in tqdm(WRITERS, disable=None):
            trials = Trials(template, writer, Path(scratch))
            kills = sum(trials.kill(generator) for _ in range(count))
            full = sum(trials.fill_disk(generator) for _ in range(count // 2))
            rows.append({"writer": writer, "killed midway": kills, "out of room": full})
    print(table(rows))
    print("Each time the last version was whole, and a second run gave the unbroken result.")


if __name__ == "__main__":
    if len(sys.argv) == 4:
        write(*sys.argv[1:])
    else:
        main(*map(int, sys.argv[1:]))
