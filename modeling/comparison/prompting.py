"""Turns the tasks' items into prompts, and a causal model's bits for them into predictions."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl
from tqdm import tqdm

from modeling.comparison.causal import CausalModel, Request, Score
from modeling.comparison.items import BITS, PREDICTIONS, Items
from modeling.comparison.sources import ModelSource
from modeling.lm.devices import reserved
from warehouse.artifacts import digest

_REPORT_SECONDS = 60


def post_requests(item: Mapping[str, Any]) -> list[Request]:
    """In the order of `BITS`."""
    lead = f"The story:\n{item['scene']}".strip() + "\n"
    openings = (_opening(item["sheet"]), _opening(item["other_sheet"]), "")
    return [Request(opening, lead, item["text"]) for opening in openings]


def who_requests(item: Mapping[str, Any]) -> list[Request]:
    return [Request(_opening(sheet), "The story:\n", item["actions"]) for sheet in item["sheets"]]


def _opening(sheet: str) -> str:
    return f"About ENT:\n{sheet}\n\n"


def predict(
    items: Items,
    models: Mapping[int, ModelSource],
    *,
    device: str,
    checkpoint: Path,
    log: Callable[[str], None],
) -> tuple[pl.DataFrame, list[Score]]:
    """Predictions by the model of each item's fold, and the scores that they come from."""
    posts = [(item, post_requests(item)) for item in items.next_post.iter_rows(named=True)]
    lineups = [(item, who_requests(item)) for item in items.who_acted.iter_rows(named=True)]
    wanted: dict[ModelSource, set[Request]] = {}
    for item, requests in (*posts, *lineups):
        wanted.setdefault(models[item["fold"]], set()).update(requests)
    with reserved(device) as free:
        scores = {
            source: _scores(source, each, free, checkpoint, log) for source, each in wanted.items()
        }

    def bits(item: Mapping[str, Any], requests: list[Request]) -> list[float]:
        return [scores[models[item["fold"]]][request].bits for request in requests]

    rows = [
        {"item_id": item["item_id"], **dict(zip(BITS, bits(item, requests), strict=True))}
        for item, requests in posts
    ]
    for item, requests in lineups:
        costs = bits(item, requests)
        rows.append({"item_id": item["item_id"], "choice": costs.index(min(costs))})
    return pl.DataFrame(rows, PREDICTIONS), [s for each in scores.values() for s in each.values()]


def _scores(
    source: ModelSource,
    requests: set[Request],
    device: str,
    checkpoint: Path,
    log: Callable[[str], None],
) -> dict[Request, Score]:
    """Each goes into the checkpoint at once, under a hash, so that none is computed twice."""
    keys = {it: digest([source.identity, device.partition(":")[0], it]) for it in requests}
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    with checkpoint.open("a+") as file:
        file.seek(0)
        known = {}
        for line in file:
            with suppress(ValueError):  # A kill can cut a line short.
                key, *values = json.loads(line)
                known[key] = Score(*values)
        if new := sorted(request for request in requests if keys[request] not in known):
            found = _with_progress(CausalModel(source, device).scores(new), len(new), log)
            for request, score in zip(new, found, strict=True):
                known[keys[request]] = score
                print(f"\n{json.dumps([keys[request], *score])}", end="", file=file, flush=True)
    return {request: known[key] for request, key in keys.items()}


def _with_progress(
    values: Iterator[Score], total: int, log: Callable[[str], None]
) -> Iterator[Score]:
    log(f"Scoring {total:,} texts.")
    started = reported = time.monotonic()
    for done, value in enumerate(
        tqdm(values, total=total, unit="text", disable=None, leave=False), 1
    ):
        yield value
        if (now := time.monotonic()) >= reported + _REPORT_SECONDS:
            reported, left = now, (now - started) / done * (total - done)
            log(f"{done:,} of {total:,} texts; about {left / 60:.0f} min to go.")
