"""Jobs, the daily recrawl, and sensors."""

import time

import dagster as dg

from pipeline.defs.instance import declare_pools
from pipeline.defs.resources import TARGETS_TAG, run_lock
from pipeline.settings import PipelineSettings, load_settings
from pipeline.steps.base import Job
from pipeline.steps.graph import FORUM_POSTS, STEPS, with_upstream
from warehouse.errors import BusyError, RpgError
from warehouse.home import Home

# Long enough for a run that has just started to take its lock.
STARTUP_SECONDS = 120
KEEP_FLAGS = {TARGETS_TAG: ""}

refresh = dg.define_asset_job(
    "refresh",
    [FORUM_POSTS, *(step.name for step in with_upstream(["interest_scores", "report"]))],
    description="Recrawl, then rebuild the corpus, the scores and the report if anything changed.",
    run_tags=KEEP_FLAGS,
)
retrain = dg.define_asset_job(
    "retrain",
    [step.name for step in STEPS.values() if step.follows_pin or step.name == "report"],
    description="Train and evaluate the models on the current release, or on the pinned one.",
    run_tags=KEEP_FLAGS,
)


def daily_recrawl(home: Home) -> dg.ScheduleDefinition:
    try:
        settings = load_settings(home).pipeline
    except RpgError:
        settings = PipelineSettings.model_construct()  # The UI opens, and each run names the fault.

    @dg.schedule(
        cron_schedule=settings.recrawl_cron,
        job=refresh,
        execution_timezone="UTC",
        description="Runs `refresh` once a day. It needs a contact under [crawl] in rpg.toml.",
    )
    def daily_recrawl() -> dg.RunRequest | dg.SkipReason:
        if not load_settings(home).crawl.contact:
            return dg.SkipReason(f"Give a contact under [crawl] in {home.settings_file}.")
        return dg.RunRequest()

    return daily_recrawl


def retrain_on_growth(home: Home) -> dg.SensorDefinition:
    @dg.sensor(
        job=retrain,
        minimum_interval_seconds=600,
        description="Retrains once the corpus has grown by pipeline.retrain_growth.",
    )
    def retrain_on_growth() -> dg.RunRequest | dg.SkipReason:
        job = Job(STEPS["action_lms"], home, load_settings(home))
        release, model = job.find("corpus"), job.find("action_lms")
        if release is None or model is None:
            return dg.SkipReason("There is no trained model to compare the corpus with.")
        trained_on = job.store.get("corpus", model.spec.inputs["corpus"])
        if trained_on:
            growth = release.counts["action_tokens"] / trained_on.counts["action_tokens"] - 1
            if growth < job.settings.pipeline.retrain_growth:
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
        unfinished = [dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
        for record in context.instance.get_run_records(dg.RunsFilter(statuses=unfinished)):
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
