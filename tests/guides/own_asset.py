import re

import polars as pl

from warehouse import open_release


def check(folder, printed):
    assert re.search(r"busiest_characters +stale .* corpus changed", printed)
    release = open_release(folder / "rpg-data")
    busiest = pl.read_csv(folder / "rpg-data" / "busiest_characters.csv")
    assert busiest["actions"].sum() == release.counts["actions"]
