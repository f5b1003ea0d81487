"""Opens a home's Dagster instance."""

import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import yaml

from warehouse.errors import InputError, RpgError
from warehouse.files import replacing
from warehouse.home import Home

DEFAULT_CONFIG = Path(__file__).with_name("dagster.yaml")
CRAWL_POOL = "crawl"
TRAINING_POOL = "training"
UNDER_WAY = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING])
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


def declare_pools(instance: dg.DagsterInstance) -> None:
    """Dagster's queue ignores a pool's limit in the very pass in which it first meets the pool."""
    storage = instance.event_log_storage
    for pool in {CRAWL_POOL, TRAINING_POOL} - storage.get_concurrency_keys():
        storage.initialize_concurrency_limit_to_default(pool)


@contextmanager
def open_instance(home: Home) -> Iterator[dg.DagsterInstance]:
    """A database's error, here or in the block, becomes one that names the cause and the cure."""
    from sqlalchemy.exc import DatabaseError

    try:
        with _open(home) as instance:
            yield instance
    except (DatabaseError, sqlite3.DatabaseError) as error:
        cause = getattr(error, "orig", error)
        if getattr(cause, "sqlite_errorname", "") not in _DAMAGE:
            raise RpgError(f"Dagster cannot use its database: {cause}") from error
        raise RpgError(
            f"Dagster's history in {home.dagster} is damaged ({cause}). No post, release or model "
            "depends on it: stop `rpg ui`, delete the folders history and schedules there, and "
            "turn on again any schedule that was on."
        ) from error


def _open(home: Home) -> dg.DagsterInstance:
    # Dagster puts the path into a URL unescaped, and would open a database somewhere else.
    if sign := re.search(r"\?|%[0-9A-Fa-f]{2}", str(home.dagster)):
        raise InputError(
            f"Dagster cannot keep its history in {home.root}, whose path has {sign[0]}. "
            "Rename the folder, or name another with --home."
        )
    # Two processes that create the databases at once would trip over each other.
    with home.lock("dagster", quiet=True):
        config = home.dagster / DEFAULT_CONFIG.name
        if not config.exists():
            with replacing(config) as draft:
                shutil.copyfile(DEFAULT_CONFIG, draft)
        try:
            return dg.DagsterInstance.from_config(str(home.dagster))
        except (yaml.YAMLError, dg.DagsterInvalidConfigError) as error:
            raise InputError(f"Correct {config}, or delete it for the default. {error}") from None
