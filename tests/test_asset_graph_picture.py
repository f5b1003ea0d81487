import re
from pathlib import Path

from pipeline.asset_graph import asset_graph


def test_the_picture_s_source_joins_every_asset_and_no_other():
    source = (Path(__file__).parents[1] / "docs" / "asset-graph.dot").read_text()
    arrows = re.sub(r"\[.*\]", "", source.rsplit("\n\n", 1)[1])
    assert set(re.findall(r"\w+", arrows)) == set(asset_graph())
