"""The assets where posts come in: the crawl and imports."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import dagster as dg

from pipeline.defs.instance import CRAWL_POOL
from pipeline.defs.metadata import Results, check_results, check_specs, tell
from pipeline.defs.resources import WAREHOUSE, Warehouse
from pipeline.sample_home import refuse_sample_home
from pipeline.steps.graph import FORUM_POSTS, IMPORTED_POSTS
from rpg_crawler.settings import is_loopback
from warehouse.artifacts import Check
from warehouse.errors import RpgError
from warehouse.home import Home

FRESH_FOR = timedelta(days=2)
_CRAWL_CHECKS = {
    "complete": "No known page is left to fetch.",
    "fresh": f"A crawl has run to its end in the last {FRESH_FOR.days} days.",
}


@dg.asset(
    name=FORUM_POSTS,
    group_name="crawl",
    description="One row a forum post, as plain text and HTML. Materialising crawls or updates "
    "the site if a contact is set under `crawl`, and otherwise sends nothing.",
    kinds={"scrapy", "deltalake"},
    check_specs=check_specs(FORUM_POSTS, _CRAWL_CHECKS),
    required_resource_keys={WAREHOUSE},
    pool=CRAWL_POOL,
)
def forum_posts(context: dg.AssetExecutionContext) -> Results:
    from warehouse.raw import CRAWL_SOURCE

    warehouse: Warehouse = context.resources.warehouse
    home, settings = warehouse.home, warehouse.settings.crawl
    counts: dict[str, int] = {"requests": 0}
    checks = [Check(name, True, "No crawl is set up.") for name in _CRAWL_CHECKS]
    with warehouse.explaining():
        if settings.contact or settings.reparse:
            from rpg_crawler.crawl import crawl

            if not (settings.reparse or is_loopback(settings.site or "")):
                refuse_sample_home(home)
            result = crawl(home, settings, lambda message: tell(context, message))
            counts = warehouse.built.counts[FORUM_POSTS] = result.counts
            if result.problems:
                raise RpgError("\n".join(result.problems))
            checks = _crawl_checks(home)
        yield _holdings(home, [CRAWL_SOURCE], counts, checks)


@dg.asset(
    name=IMPORTED_POSTS,
    group_name="crawl",
    description="One row a post that was brought in from a file. Name files in the Launchpad to "
    "add them; without any, it counts what the home holds.",
    kinds={"deltalake"},
    config_schema={
        "files": dg.Field([str], default_value=[], description="Parquet, CSV, TSV or JSON Lines."),
        "source": dg.Field(str, default_value="import", description="The prefix of their ids."),
        "columns": dg.Field({str: str}, default_value={}, description="Our name: your header."),
        "encoding": dg.Field(dg.Noneable(str), description="Of text files that are not UTF-8."),
        "date_order": dg.Field(dg.Noneable(str), description="dmy or mdy, where dates allow both."),
        "replace": dg.Field(bool, default_value=False, description="Overwrite posts that differ."),
    },
    required_resource_keys={WAREHOUSE},
)
def imported_posts(context: dg.AssetExecutionContext) -> Results:
    from pipeline.importers import import_files
    from warehouse import raw

    warehouse: Warehouse = context.resources.warehouse
    options = dict(context.op_execution_context.op_config)
    counts: dict[str, int] = {}
    with warehouse.explaining():
        if files := [Path(name) for name in options.pop("files")]:
            refuse_sample_home(warehouse.home)
            counts = import_files(warehouse.home, files, **options)
        warehouse.built.counts[IMPORTED_POSTS] = counts
        sources = [source for source in raw.sources(warehouse.home) if source != raw.CRAWL_SOURCE]
        yield _holdings(warehouse.home, sources, counts, [])


def _crawl_checks(home: Home) -> list[Check]:
    from rpg_crawler.health import crawl_health

    health = crawl_health(home)
    assert health
    finished = health.finished_at
    return [
        Check(
            "complete", not health.pages_left, f"The crawl has {health.pages_left:,} pages left."
        ),
        Check(
            "fresh",
            finished is not None and datetime.now(UTC) - finished <= FRESH_FOR,
            f"The last whole crawl ended on {finished:%Y-%m-%d}."
            if finished
            else "No crawl has reached its end yet.",
        ),
    ]


def _holdings(
    home: Home, sources: list[str], counts: dict[str, int], checks: list[Check]
) -> dg.MaterializeResult[None]:
    from warehouse import raw

    held = raw.snapshot(home, sources)
    columns = [dg.TableColumn(name, str(dtype)) for name, dtype in raw.POSTS.items()]
    return dg.MaterializeResult(
        metadata={
            **counts,
            "stories_held": held.stories().select("story_id").count().collect().item(),
            "dagster/row_count": held.posts().select("post_id").count().collect().item(),
            "dagster/column_schema": dg.TableSchema(columns),
            "path": dg.MetadataValue.path(home.raw),
        },
        data_version=dg.DataVersion(held.fingerprint()),
        check_results=check_results(checks),
    )
