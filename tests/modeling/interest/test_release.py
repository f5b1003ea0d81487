"""The two artifacts, built by their plain functions from real releases."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from modeling.interest import plot
from modeling.interest.release import parts
from modeling.interest.release.building import score_release
from modeling.interest.scoring import Scorer
from modeling.vectors.artifact import build_vectors
from modeling.vectors.settings import VectorSettings
from modeling.vectors.sources import Source
from pipeline.corpus.stages import partitions
from tests import releases
from tests.modeling.interest.stories import PAYOFF
from warehouse.artifacts import ChecksFailedError, Spec, Store
from warehouse.parts import part_digests


def publish(store, kind, release, build):
    spec = Spec(kind, 1, {"corpus": release.version})
    return store.publish(spec, lambda folder: build(folder, store.earlier(kind)))


def scores(store, release, kind="scores"):
    def build(folder, earlier):
        return score_release(release, folder, Scorer(), 1, earlier, lambda _: ThreadPoolExecutor(1))

    return publish(store, kind, release, build)


def vectors(store, release, kind="vectors"):
    def build(folder, earlier):
        return build_vectors(release, Source(), VectorSettings(common_words=2000), folder, earlier)

    return publish(store, kind, release, build)


def new_files(after, before):
    stored = {(before.path / name).stat().st_ino for name in before.checksums}
    return {name for name in after.checksums if (after.path / name).stat().st_ino not in stored}


@pytest.fixture
def scored_stories(monkeypatch):
    seen, score_batch = [], parts.score_batch

    def watched(release, part, stories, *rest):
        seen.extend(stories["story_id"])
        score_batch(release, part, stories, *rest)

    monkeypatch.setattr(parts, "score_batch", watched)
    monkeypatch.setattr(
        plot, "plot", lambda record, _, path, seed: path.write_text(str(record["keywords"]))
    )
    return seen


def test_a_change_costs_only_its_own_story_and_equals_a_build_from_nothing(
    home, scored_stories, monkeypatch
):
    monkeypatch.setattr(partitions, "PART_BYTES", 5000)
    store, rows = Store(home), releases.games(*range(1, 9))
    releases.add(home, rows)
    release = releases.build(home)
    first = scores(store, release), vectors(store, release)
    contents = set(part_digests(release).values())
    training = pl.read_parquet(release.path / "stories.parquet").filter(split="train")["story_id"]
    oldest = next(r for r in rows if r["tab"] == "ic" and f"import:{r['story_id']}" in training)
    story = f"import:{oldest['story_id']}"

    scored_stories.clear()
    releases.add(home, [oldest | {"post_id": 1, "posted_at": None, "text": PAYOFF}])
    release = releases.build(home)
    second = scores(store, release), vectors(store, release)
    assert scored_stories == [story]
    rewritten = [name for name in new_files(second[0], first[0]) if name.startswith("stories")]
    assert 0 < len(rewritten) <= len(set(part_digests(release).values()) - contents) < len(contents)
    assert "event_order.parquet" not in new_files(second[0], first[0])
    assert "vectors.parquet/rows-0000.parquet" not in new_files(second[1], first[1])
    assert second[0].checksums == scores(store, release, "afresh").checksums
    assert second[1].checksums == vectors(store, release, "vectors-afresh").checksums

    # The order of events is learned from this post, so every story's figure may change.
    scored_stories.clear()
    releases.add(
        home, [oldest | {"text": "She counted lanterns. She carried doors."}], replace=True
    )
    release = releases.build(home)
    third = scores(store, release)
    assert scored_stories == [story]
    assert "event_order.parquet" in new_files(third, second[0])
    assert third.checksums == scores(store, release, "again").checksums
    assert not second[0].damaged_files()


def test_vectors_that_know_hardly_a_word_are_refused(home):
    words = " ".join(f"зы{letter}ркла мро{letter}вуч" for letter in "абвгдеж")
    releases.add(home, [row | {"text": f"{words}."} for row in releases.game(1)])
    with pytest.raises(ChecksFailedError, match=r"covers_corpus.*vectors\.source"):
        vectors(Store(home), releases.build(home))
