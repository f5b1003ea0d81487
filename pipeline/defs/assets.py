"""One asset for each step."""

import sys
import time

import dagster as dg

from pipeline.defs.instance import TRAINING_POOL
from pipeline.defs.metadata import Results, artifact_metadata, check_results, check_specs, tell
from pipeline.defs.resources import WAREHOUSE, Warehouse
from pipeline.defs.sources import forum_posts, imported_posts
from pipeline.steps.base import Job, Step
from pipeline.steps.graph import STEPS, run_on_worker
from warehouse.artifacts import Artifact, ChecksFailedError


def step_asset(step: Step) -> dg.AssetsDefinition:
    @dg.asset(
        name=step.name,
        group_name=step.group,
        description=step.description,
        deps=step.needs + step.wants,
        code_version=str(step.rule_version),
        check_specs=check_specs(step.name, step.checks),
        required_resource_keys={WAREHOUSE},
        pool=TRAINING_POOL if step.remote else None,
    )
    def asset(context: dg.AssetExecutionContext) -> Results:
        warehouse: Warehouse = context.resources.warehouse
        with warehouse.explaining():
            started = time.time()
            job = warehouse.request.job(step)
            job.log = lambda message: tell(context, message)
            try:
                artifact = _run(job, warehouse, context)
            except ChecksFailedError as error:
                yield from check_results(error.checks)
                raise
            warehouse.request.done(job)
            warehouse.built.artifacts[step.name] = artifact
            reused = artifact.published_at.timestamp() < warehouse.started
            seconds = time.time() - started
            news = "up to date" if reused else f"built in {seconds:.1f} s"
            print(f"{step.name}: {news} ({artifact.version})", file=sys.stderr)
            yield dg.MaterializeResult(
                metadata=artifact_metadata(step, artifact, reused=reused),
                data_version=dg.DataVersion(artifact.version),
                check_results=check_results(artifact.outcome.checks),
            )

    return asset


def _run(job: Job, warehouse: Warehouse, context: dg.AssetExecutionContext) -> Artifact:
    if not (job.step.remote and warehouse.cluster):
        return job.run()
    # Steps run one after another, so the first of its kind sends all that share its inputs.
    plan = context.get_step_execution_context().execution_plan
    for name in plan.step_keys_to_execute:
        step = STEPS.get(name)
        if (
            step
            and step.remote
            and step.needs == job.step.needs
            and name not in warehouse.submitted
        ):
            sibling = warehouse.request.job(step)
            warehouse.submitted[name] = warehouse.cluster.submit(
                run_on_worker, name, sibling.home, sibling.settings
            )
    return warehouse.submitted[job.step.name].result()


ASSETS = [forum_posts, imported_posts, *map(step_asset, STEPS.values())]
