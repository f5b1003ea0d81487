"""Opens a home's Dagster instance."""

import shutil
from pathlib import Path

import dagster as dg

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
    # Two processes that create the databases at once would trip over each other.
    with home.lock("dagster", quiet=True):
        config = home.dagster / DEFAULT_CONFIG.name
        if not config.exists():
            with replacing(config) as draft:
                shutil.copyfile(DEFAULT_CONFIG, draft)
        return dg.DagsterInstance.from_config(str(home.dagster))
