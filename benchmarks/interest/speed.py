"""Score all of Wookieepedia through the command, beside spaCy's tagger alone on as many cores.

python -m benchmarks.interest.speed
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.common import RPG, Cost, measure, shared
from benchmarks.interest.statistics import print_row
from benchmarks.interest.teacher import tagger_speed
from pipeline.settings import PipelineSettings
from pipeline.workers import local_workers, pool

SAMPLE_POSTS = 1500  # for each core: spaCy's speed is steady, and all of it would take minutes


def timed(home: Path, *arguments: str | Path) -> Cost:
    return measure([RPG, *arguments], home)


def main() -> None:
    data = shared() / "data"
    path = data / "wookieepedia" / "posts.parquet"
    posts = pl.read_parquet(path).with_columns(words=pl.col("text").str.count_matches(r"\S+"))
    settings = PipelineSettings.model_construct()
    cores = local_workers(settings)
    samples = [posts["text"].sample(SAMPLE_POSTS, seed=core).to_list() for core in range(cores)]
    with pool(settings) as executor:
        speeds, cpu_speeds = zip(*executor.map(tagger_speed, samples), strict=True)
    baseline, cpu_baseline = sum(speeds), sum(cpu_speeds) / cores

    print(f"{cores} cores, load {os.getloadavg()[0]:.1f}")
    print_row("job", "seconds", "words a second", "times spaCy", "by CPU time", "peak GB")
    print_row("spaCy's tagger alone", "", f"{baseline:,.0f}", 1, 1, "")
    with TemporaryDirectory() as folder:
        home = Path(folder, "home")

        def report(job: str, words: float, *arguments: str | Path) -> None:
            seconds, cpu, peak = timed(home, "interest", *arguments)
            ratios = (f"{words / seconds / baseline:.1f}", f"{words / cpu / cpu_baseline:.1f}")
            rates = (f"{words / seconds:,.0f}", *ratios) if words else ("", "", "")
            print_row(job, f"{seconds:.1f}", *rates, f"{peak:.1f}")

        words, story = float(posts["words"].sum()), data / "sam_and_judy.txt"
        report("one short story", 0, story)
        report("one short story, with its plot", 0, story, "--plot", Path(folder, "plot.png"))
        report("the file, by story", words, path, "--group-by", "story_id", "--json")
        report("the file, each post a story", words, path, "--json")
        book = Path(folder, "book.txt")
        book.write_text("\n".join(posts["text"][:5000]), encoding="utf-8")
        report("one book-length text", float(posts["words"][:5000].sum()), book, "--json")
        timed(home, "import", path)
        timed(home, "build")
        report("the corpus asset", float(posts.filter(tab="ic")["words"].sum()))
        addition = Path(folder, "addition.parquet")
        posts.filter(story_id=posts["story_id"][0]).drop("words").write_parquet(addition)
        timed(home, "import", addition, "--source", "more")
        timed(home, "build")
        report("the asset, after one new story", 0)


if __name__ == "__main__":
    main()
