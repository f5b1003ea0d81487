"""Runs as the UI starts them: the real definitions, in the home's own instance."""

from dataclasses import dataclass

import dagster as dg
import pytest
from dagster._core.asset_graph_view.asset_graph_view import AssetGraphView
from dagster._core.definitions.data_version import CachingStaleStatusResolver

from pipeline.defs import defs
from pipeline.defs.loading import load_graph
from pipeline.history.instance import open_instance
from pipeline.history.records import latest
from tests.conftest import Rpg
from warehouse.home import Home


@dataclass
class Ui:
    home: Home

    def definitions(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("RPG_HOME", str(self.home.root))
            return defs()

    def run(self, job="__ASSET_JOB", assets=None, ops=None, **settings):
        job = self.definitions().resolve_job_def(job)
        with open_instance(self.home) as instance:
            return job.execute_in_process(
                {"resources": {"warehouse": {"config": settings}}, "ops": ops or {}},
                instance,
                raise_on_error=False,
                asset_selection=assets and [dg.AssetKey(name) for name in assets],
            )

    def tick(self, sensor):
        definitions = self.definitions()
        with open_instance(self.home) as instance:
            context = dg.build_sensor_context(instance, definitions=definitions)
            return definitions.resolve_sensor_def(sensor).evaluate_tick(context)

    def states(self):
        """What the UI's marks say of each stored asset, from the code that serves them."""
        definitions = self.definitions()
        with open_instance(self.home) as instance:
            view = AssetGraphView.for_test(definitions, instance)
            marks = CachingStaleStatusResolver(instance, definitions.resolve_asset_graph(), view)
            stored = (name for name, node in load_graph().items() if node.stored)
            return {name: marks.get_status(dg.AssetKey(name)).value.lower() for name in stored}

    def page(self, asset):
        """The last materialisation, which the asset's page shows."""
        with open_instance(self.home) as instance:
            return latest(instance).get(asset)

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.home.dagster.rglob("*.db*"))


def failures(result):
    return [event.step_failure_data.error.message for event in result.get_step_failure_events()]


def metadata(result):
    events = result.get_asset_materialization_events()
    return {e.asset_key.to_user_string(): e.materialization.metadata for e in events}


def states(home):
    return {row["asset"]: row["state"] for row in Rpg(home).json("status")["assets"]}
