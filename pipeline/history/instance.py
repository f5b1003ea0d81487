"""Opens a home's Dagster instance."""

import re
import shutil
from pathlib import Path

import dagster as dg

from warehouse.errors import InputError
from warehouse.files import replacing
from warehouse.home import Home

DEFAULT_CONFIG = Path(__file__).with_name("dagster.yaml")
CRAWL_POOL = "crawl"
TRAINING_POOL = "training"


def declare_pools(instance: dg.DagsterInstance) -> None:
    """Dagster's queue ignores a pool's limit in the very pass in which it first meets the pool."""
    storage = instance.event_log_storage
    for pool in {CRAWL_POOL, TRAINING_POOL} - storage.get_concurrency_keys():
        storage.initialize_concurrency_limit_to_default(pool)


def open_instance(home: Home) -> dg.DagsterInstance:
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
        return dg.DagsterInstance.from_config(str(home.dagster))
