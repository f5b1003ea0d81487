"""The asset that scores every story of the corpus."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from pipeline.defs.graph import stored
from pipeline.defs.metadata import Results, check_specs
from pipeline.defs.resources import Warehouse
from pipeline.plans import interest as plans
from warehouse.artifacts import Artifact
from warehouse.releases.layout import table_files

EVERY_STORY_SCORED = {
    "every_story_scored": "Each story has one row, with a finite score or a reason for none."
}


@dg.asset(
    group_name="interestingness",
    deps=["corpus", "word_vectors"],
    code_version="9",
    check_specs=check_specs("interest_scores", EVERY_STORY_SCORED),
    metadata=stored(plans.interest_scores, settings=["interest"], command="rpg interest"),
)
def interest_scores(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """One row a story, a scene and a post: score, foreshadowing, unexpectedness, keyword clusters
    and the four quality proxies. Only stories that changed are scored again."""
    yield from warehouse.publish(context, _show_scores)


def _show_scores(artifact: Artifact) -> Mapping[str, Any]:
    import pyarrow.parquet as pq

    from warehouse.releases.by_story import scan_table

    titles = dict(scan_table(artifact.path, "stories").select("story_id", "title").collect().rows())
    picture = artifact.path / "tsne.png"
    return {
        "most_interesting": [
            {"title": titles[it["story_id"]]} | it for it in artifact.details["top"]
        ],
        "vectors": artifact.details["vectors"],
        "columns": pq.read_schema(table_files(artifact.path, "stories")[0]),
        **({"keywords_of_the_top_story": picture} if picture.exists() else {}),
    }
