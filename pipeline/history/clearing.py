"""Old runs go as new ones end, so that the history stops growing."""

import dagster as dg

from pipeline.history.records import latest
from warehouse.home import Home

# A long history shrinks over several runs, so that none of them waits for it.
MOST_AT_ONCE = 10


def clear_old_runs(instance: dg.DagsterInstance, home: Home, keep: int) -> None:
    """Keep the newest `keep`, the unfinished, and those that made what an asset's page shows."""
    newest = instance.get_run_records(limit=keep + 1)
    if len(newest) <= keep:
        return
    shown = {event.run_id for event in latest(instance).values()}
    limit, cursor = MOST_AT_ONCE + len(shown), newest[keep - 1].dagster_run.run_id
    older = (record.dagster_run for record in instance.get_run_records(limit=limit, cursor=cursor))
    doomed = [run.run_id for run in older if run.is_finished and run.run_id not in shown]
    for run_id in doomed[:MOST_AT_ONCE]:
        instance.delete_run(run_id)
        # With SQLite each run has a database, which Dagster empties but leaves at its size.
        for file in (home.dagster / "history" / "runs").glob(f"{run_id}.db*"):
            file.unlink(missing_ok=True)
