"""The asset `events` beside spaCy's own nlp.pipe, on the real forum's action sentences."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import spacy

from benchmarks.browsing.homes import forum_posts
from benchmarks.corpus.building import build_release, import_posts
from modeling.vectors.spacy_model import model_folder
from pipeline.events.building import batches_of, build_events
from warehouse.artifacts import Artifact
from warehouse.home import Home
from warehouse.parts import part_digests
from warehouse.releases.by_story import StoryTables


def action_sentences(release: Artifact) -> list[str]:
    tables = StoryTables(release.path)
    stories = tables.scan("stories").collect()["story_id"]
    batches = (
        batch for part in part_digests(release) for batch in batches_of(tables, part, stories)
    )
    return [text for batch in batches for text in batch.passages().sentences["text"]]


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def print_sample(release: Artifact, folder: Path, count: int) -> None:
    tables = StoryTables(release.path)
    events = StoryTables(folder).scan("events").collect().sample(count, seed=0).lazy()
    events = events.join(tables.scan("posts").select("post_id", "text"), "post_id")
    events = events.join(tables.scan("characters").select("character_id", "name"), "character_id")
    for row in events.sort("post_id", "start").collect().iter_rows(named=True):
        text, first, start, end = (row[key] for key in ("text", "sentence_start", "start", "end"))
        told = f"{text[first:start]}[{text[start:end]}]{text[end : row['sentence_end']]}"
        before = " ".join(text[max(first - 150, 0) : first].split())
        print(f"{row['name']} / {row['verb']} ({row['role']}): …{before} || {told}")


@click.command(help=f"{__doc__} Both sides load the model, and use one core.")
@click.option("--sample", default=0, help="Also print this many events, drawn at random, to read.")
def main(sample: int) -> None:
    with TemporaryDirectory() as scratch, TemporaryDirectory() as built:
        import_posts(home := Home(Path(scratch)), forum_posts())
        release = build_release(home)
        sentences = action_sentences(release)
        words = sum(len(sentence.split()) for sentence in sentences)

        def theirs() -> None:
            for _ in spacy.load(model_folder(), exclude=["ner"]).pipe(sentences):
                pass

        def ours() -> None:
            build_events(release, Path(built), "", None, lambda _: ThreadPoolExecutor(1), print)

        seconds = {"events": cpu_seconds(ours), "nlp.pipe, without NER": cpu_seconds(theirs)}
        for name, taken in seconds.items():
            print(f"{name}: {words:,} words in {taken:.1f} s of CPU, {words / taken:,.0f} a second")
        print(
            f"events takes {seconds['events'] / seconds['nlp.pipe, without NER']:.2f} of the time."
        )
        print_sample(release, Path(built), sample)


if __name__ == "__main__":
    main()
