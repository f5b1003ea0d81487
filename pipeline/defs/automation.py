"""Jobs, the daily recrawl, and sensors."""

import time
from collections.abc import Mapping

import dagster as dg

from pipeline.defs.mirror import mirror
from pipeline.defs.resources import run_lock
from pipeline.history.instance import UNDER_WAY, declare_pools
from pipeline.settings import PipelineSettings, load_settings
from pipeline.versioning.graph import Graph
from pipeline.versioning.planner import Planner
from warehouse.artifacts import CURRENT, Store, digest
from warehouse.errors import BusyError, RpgError
from warehouse.home import Home

# Long enough for a run that has just started to take its lock.
STARTUP_SECONDS = 120

refresh = dg.define_asset_job(
    "refresh",
    (
        dg.AssetSelection.assets("interest_scores", "events").upstream()
        | dg.AssetSelection.assets("report")
    )
    - dg.AssetSelection.assets("imported_posts"),
    description="Recrawl, then rebuild the corpus, the scores, the report and the events if "
    "anything changed.",
)
retrain = dg.define_asset_job(
    "retrain",
    dg.AssetSelection.groups("models") | dg.AssetSelection.assets("surprisal", "report"),
    description="Train and evaluate the models on the current release, or on the pinned one.",
)


def daily_recrawl(home: Home) -> dg.ScheduleDefinition:
    """With a fault in rpg.toml the UI still opens, and the schedule names the fault."""
    try:
        return _recrawl_schedule(home, load_settings(home).pipeline.recrawl_cron)
    except (RpgError, dg.DagsterInvalidDefinitionError) as error:
        default = PipelineSettings.model_construct().recrawl_cron
        return _recrawl_schedule(home, default, f"Correct rpg.toml, then reload. {error}")


def _recrawl_schedule(home: Home, cron: str, fault: str = "") -> dg.ScheduleDefinition:
    @dg.schedule(
        cron_schedule=cron,
        job=refresh,
        execution_timezone="UTC",
        description=fault
        or "Runs `refresh` when `recrawl_cron` under [pipeline] in rpg.toml says. "
        "It needs a contact under [crawl].",
    )
    def daily_recrawl() -> dg.RunRequest | dg.SkipReason:
        if fault:
            return dg.SkipReason(fault)
        if not load_settings(home).crawl.contact:
            return dg.SkipReason(f"Give a contact under [crawl] in {home.settings_file}.")
        return dg.RunRequest()

    return daily_recrawl


def retrain_on_growth(home: Home, graph: Graph) -> dg.SensorDefinition:
    @dg.sensor(
        job=retrain,
        minimum_interval_seconds=600,
        description="Retrains once the corpus has grown by pipeline.retrain_growth.",
    )
    def retrain_on_growth() -> dg.RunRequest | dg.SkipReason:
        planner = Planner(home, graph)
        model = planner.current("action_lms")
        pinned = planner.settings.pipeline.release
        release = Store(home).get("corpus", pinned or CURRENT)
        if release is None or model is None:
            return dg.SkipReason("There is no trained model to compare the corpus with.")
        trained_on = Store(home).get("corpus", model.spec.inputs["corpus"])
        if trained_on:
            growth = release.counts["action_tokens"] / trained_on.counts["action_tokens"] - 1
            if growth < planner.settings.pipeline.retrain_growth:
                return dg.SkipReason(f"The actions have grown by {growth:.1%} since the training.")
        return dg.RunRequest(run_key=release.version)

    return retrain_on_growth


def close_killed_runs(home: Home) -> dg.SensorDefinition:
    @dg.sensor(
        minimum_interval_seconds=60,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Fails runs whose process has died, which would otherwise block the queue.",
    )
    def close_killed_runs(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        declare_pools(context.instance)
        closed = 0
        for record in context.instance.get_run_records(UNDER_WAY):
            if time.time() - (record.start_time or 0) < STARTUP_SECONDS:
                continue
            try:
                with home.lock(run_lock(record.dagster_run.run_id), wait=False):
                    context.instance.report_run_failed(record.dagster_run, "Its process has died.")
            except BusyError:
                continue
            closed += 1
        return dg.SkipReason(f"Closed {closed} runs.")

    return close_killed_runs


def mirror_status(home: Home, graph: Graph, versions: Mapping[str, str]) -> dg.SensorDefinition:
    @dg.sensor(
        minimum_interval_seconds=10,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Marks assets as synced or unsynced where Dagster and `rpg status` differ.",
    )
    def mirror_status(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        if context.instance.get_run_records(UNDER_WAY, limit=1):
            return dg.SkipReason("A run is under way.")
        last_runs = [it.dagster_run.run_id for it in context.instance.get_run_records(limit=1)]
        signs = digest([dict(versions), last_runs, _change_times(home)])
        if signs == context.cursor:
            return dg.SkipReason("Nothing has changed.")
        try:
            corrected = mirror(context.instance, Planner(home, graph), versions)
        except RpgError as error:
            return dg.SkipReason(str(error))
        context.update_cursor(signs)
        return dg.SkipReason(f"Corrected {corrected} assets.")

    return mirror_status


def _change_times(home: Home) -> dict[str, int]:
    """Of the files and folders that any change to a plan's inputs or to an artifact touches."""
    patterns = ("*.toml", "state/*.json", "artifacts/*", "artifacts/*/*", "raw/*/*/_delta_log")
    paths = (path for pattern in patterns for path in home.root.glob(pattern))
    return {str(path): path.lstat().st_mtime_ns for path in paths}
