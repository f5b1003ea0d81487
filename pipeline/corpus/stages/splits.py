"""Which split each story is in. The ledger remembers it, so that no story ever moves."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path

from pipeline.corpus.settings import CorpusSettings
from warehouse.artifacts import Artifact, Store, require_known_format
from warehouse.errors import RpgError
from warehouse.files import read_json, write_json
from warehouse.home import Home
from warehouse.parts import part_results
from warehouse.releases.layout import RELEASE_KIND, SPLITS

FORMAT_VERSION = 1
PAPER_STORIES = {"train": 1319, "dev": 20, "test": 100}
# The paper's shares would test a small corpus on a game or two. So it holds out this many
# stories, as long as they are no more than this share of it.
SMALL_CORPUS = {"dev": (10, 0.12), "test": (20, 0.2)}
# A story with fewer actions says little about a model.
TELLING_ACTIONS = 10


def read_ledger(path: Path) -> dict[str, str]:
    cure = "Restore it, or delete it: the stories of the current release then stay in their splits."
    stored = read_json(path, {"format_version": FORMAT_VERSION, "splits": {}}, cure)
    try:
        require_known_format(stored["format_version"], FORMAT_VERSION, path)
        whole = set(stored["splits"].values()) <= set(SPLITS)
    except (KeyError, TypeError, AttributeError):
        whole = False
    if not whole:
        raise RpgError(f"The split ledger {path} is damaged. {cure}")
    return dict(stored["splits"])


def ledger_file(home: Home) -> Path:
    return home.state / "splits.json"


def write_ledger(home: Home, splits: Mapping[str, str]) -> None:
    stored = {"format_version": FORMAT_VERSION, "splits": dict(sorted(splits.items()))}
    write_json(ledger_file(home), stored)


def rename_stories(home: Home, new_id: Callable[[str], str]) -> None:
    """Keep a story in its split when a handle is taken out of its id."""
    with Store(home).lock("splits"):
        ledger = read_ledger(ledger_file(home))
        kept = {story: split for story, split in ledger.items() if new_id(story) == story}
        if kept != ledger:
            write_ledger(home, {new_id(story): split for story, split in ledger.items()} | kept)


def actions_by_story(normalized: Artifact) -> dict[str, int]:
    parts = part_results(normalized).values()
    return {story: actions for part in parts for story, actions in part["actions"].items()}


def planned_splits(home: Home, normalized: Artifact, settings: CorpusSettings) -> dict[str, str]:
    """What the ledger will say of these stories, so that writing it changes no version."""
    actions, ledger = actions_by_story(normalized), read_ledger(ledger_file(home))
    if actions.keys() - ledger.keys():
        # The ledger may have been lost, or restored from an older backup.
        ledger = _released_splits(home) | ledger
    return assign_splits(actions, ledger, settings)


def deal_anew(home: Home, normalized: Artifact, settings: CorpusSettings, seed: int) -> int:
    """Replace the ledger with a deal that owes nothing to it. Returns how many stories moved."""
    with Store(home).lock("splits"):
        before = planned_splits(home, normalized, settings)
        after = assign_splits(actions_by_story(normalized), {}, settings, seed)
        write_ledger(home, after)
    return sum(before[story] != split for story, split in after.items())


def split_sizes(release: Artifact) -> dict[str, dict[str, int | float]]:
    """What each split holds. The first releases counted only the stories with actions here."""
    return {
        split: {"stories": 0, "stories_with_actions": sizes["stories"]}
        | sizes
        | {"stories": release.counts[f"{split}_stories"]}
        for split, sizes in release.details["splits"].items()
    }


def _released_splits(home: Home) -> dict[str, str]:
    import pyarrow.parquet as pq

    release = Store(home).earlier(RELEASE_KIND)
    if release is None:
        return {}
    files = {name for name in release.checksums if name.startswith("stories.parquet")}
    splits: dict[str, str] = {}
    for name in files.difference(release.damaged_files(files)):
        stories = pq.ParquetFile(release.path / name).read(["story_id", "split"]).to_pydict()
        splits.update(zip(stories["story_id"], stories["split"], strict=True))
    return splits


def _quota(split: str, stories: int, settings: CorpusSettings) -> int:
    """The split's share; but the second story goes to test, and the third to dev."""
    share = {"dev": settings.dev_share, "test": settings.test_share}[split]
    if share is None:
        enough, most = SMALL_CORPUS[split]
        paper = PAPER_STORIES[split] / sum(PAPER_STORIES.values())
        share = max(paper, min(enough / max(stories, 1), most))
    return max(round(stories * share), stories >= {"test": 2, "dev": 3}[split])


def assign_splits(
    actions: Mapping[str, int], ledger: Mapping[str, str], settings: CorpusSettings, seed: int = 0
) -> dict[str, str]:
    """Keep known stories where they are, and deal new ones to the splits that fall short.

    Stories with actions are dealt first, so the shares hold for those that models see. They are
    drawn by hash, but last come those so short that they tell little, and then those so long
    that they would outweigh the rest of the split.
    """
    splits = {story: ledger[story] for story in actions if story in ledger}
    salt = f"{seed} " if seed else ""
    for stories in ([story for story, count in actions.items() if count], list(actions)):
        held = Counter(splits.get(story) for story in stories)
        new = sorted(
            set(stories) - set(splits),
            key=lambda story: hashlib.sha256(f"{salt}{story}".encode()).digest(),
        )
        mean = sum(actions.values()) / max(len(stories), 1)
        quotas = {split: _quota(split, len(stories), settings) for split in ("test", "dev")}
        # However few are new, no split stays empty while another takes its second story.
        places = [split for split, quota in quotas.items() if quota and not held[split]]
        places += [
            split for split, quota in quotas.items() for _ in range(quota - max(held[split], 1))
        ]
        places = places[: len(new) - (not held["train"])]
        for split, quota in quotas.items():
            too_long = mean * max(quota / 2, 1)
            drawn = sorted(
                new, key=lambda story: (actions[story] > too_long, actions[story] < TELLING_ACTIONS)
            )
            splits |= dict.fromkeys(drawn[: places.count(split)], split)
            new = [story for story in new if story not in splits]
        splits |= dict.fromkeys(new, "train")
    return dict(sorted(splits.items()))
