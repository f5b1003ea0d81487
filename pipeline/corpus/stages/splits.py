"""Which split each story is in. The ledger remembers it, so that no story ever moves."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from warehouse.artifacts import require_known_format
from warehouse.errors import RpgError
from warehouse.files import read_json, write_json

FORMAT_VERSION = 1
STORIES_FILE = "stories.json"
SPLITS = ("train", "dev", "test")
PAPER_STORIES = {"train": 1319, "dev": 20, "test": 100}


def read_ledger(path: Path) -> dict[str, str]:
    stored = read_json(path, {"format_version": FORMAT_VERSION, "splits": {}})
    try:
        require_known_format(stored["format_version"], FORMAT_VERSION, path)
        whole = set(stored["splits"].values()) <= set(SPLITS)
    except (KeyError, TypeError, AttributeError):
        whole = False
    if not whole:
        raise RpgError(
            f"The split ledger {path} is damaged. Restore it, or delete it to deal all stories "
            "anew; models trained before then may have seen the new test stories."
        )
    return dict(stored["splits"])


def write_ledger(path: Path, splits: Mapping[str, str]) -> None:
    write_json(path, {"format_version": FORMAT_VERSION, "splits": dict(sorted(splits.items()))})


def _quota(split: str, stories: int) -> int:
    """The paper's share; but the second story goes to test, and the third to dev."""
    share = round(stories * PAPER_STORIES[split] / sum(PAPER_STORIES.values()))
    return max(share, stories >= {"test": 2, "dev": 3}[split])


def assign_splits(has_actions: Mapping[str, bool], ledger: Mapping[str, str]) -> dict[str, str]:
    """Keep known stories where they are, and deal new ones to the splits that fall short.

    Stories with actions are dealt first, so the proportions hold for those that models see.
    """
    splits = {story: ledger[story] for story in has_actions if story in ledger}
    for stories in ([story for story, acts in has_actions.items() if acts], list(has_actions)):
        held = Counter(splits.get(story) for story in stories)
        new = sorted(
            set(stories) - set(splits), key=lambda story: hashlib.sha256(story.encode()).digest()
        )
        short = {split: _quota(split, len(stories)) - held[split] for split in ("test", "dev")}
        empty = [
            split
            for split in ("train", "test", "dev")
            if not held[split] and short.get(split, 1) > 0
        ]
        places = empty + [
            split for split, missing in short.items() for _ in range(missing - (split in empty))
        ]
        splits |= dict.fromkeys(new, "train") | dict(zip(new, places, strict=False))
    return dict(sorted(splits.items()))
