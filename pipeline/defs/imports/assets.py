"""The asset that brings posts in from files."""

from pathlib import Path

import dagster as dg
from pydantic import Field

from pipeline.defs.graph import RAW
from pipeline.defs.metadata import Results, raw_result
from pipeline.defs.resources import Warehouse
from pipeline.importers import ImportReport, import_files
from pipeline.sample_home import refuse_sample_home

LOGGED_THREADS = 200


class ImportConfig(dg.Config):
    files: list[str] = Field([], description="Tables, or exports of Discord, Telegram or forum-dl.")
    source: str = Field("import", description="The prefix of their ids.")
    columns: dict[str, str] = Field({}, description="Our name: your header.")
    set: dict[str, str] = Field({}, description="Our name: the value for every row.")
    tabs: dict[str, str] = Field({}, description="A thread's name: ic, char, ooc or skip.")
    games: dict[str, str] = Field({}, description="A thread's name: the game that it is part of.")
    markup: str | None = Field(None, description="auto, plain, html, bbcode or markdown.")
    encoding: str | None = Field(None, description="Of text files that are not UTF-8.")
    date_order: str | None = Field(None, description="dmy or mdy, where dates allow both.")
    replace: bool = Field(False, description="Overwrite posts that differ.")


@dg.asset(group_name="crawl", kinds={"deltalake"}, metadata=RAW)
def imported_posts(
    context: dg.AssetExecutionContext, warehouse: Warehouse, config: ImportConfig
) -> Results:
    """One row a post that was brought in from a file. Name files in the Launchpad to add them;
    without any, it counts what the home holds."""
    from warehouse import raw

    home, counts, report = warehouse.home, {}, ImportReport()
    with warehouse.explaining(ImportConfig.model_fields):
        if files := [Path(name).expanduser() for name in config.files]:
            refuse_sample_home(home)
            options = config.model_dump(exclude={"files", "set"})
            counts = import_files(home, files, report=report, constants=config.set, **options)
            _tell(context, warehouse, report)
        warehouse.count(context, counts)
        sources = [source for source in raw.sources(home) if source != raw.CRAWL_SOURCE]
        held = raw_result(home, sources, counts)
    yield held


def _tell(context: dg.AssetExecutionContext, warehouse: Warehouse, report: ImportReport) -> None:
    if warehouse.built:
        warehouse.built.import_report = report
    # A thread's name may hold a handle, so the history gets its id.
    threads = report.threads[:LOGGED_THREADS]
    places = [f"{t['thread_id']}: {t['tab']} of {t['story_id']}" for t in threads]
    if lines := report.notes + places:
        context.log.info("\n".join(lines))
