"""Which items of a release's tasks are scored."""

from dataclasses import dataclass

import polars as pl

from modeling.comparison.settings import SplitChoice
from modeling.lm.evaluation.notes import FEW_MATCHES, MIN_RESAMPLED_STORIES
from warehouse.releases.reading import Release

# What a model or a file says of each item: the bits of a post's text under each of three prompts,
# or the sheet that it chooses.
BITS = ("bits", "bits_other_sheet", "bits_no_sheet")
PREDICTIONS = pl.Schema(
    {"item_id": pl.String(), **dict.fromkeys(BITS, pl.Float64()), "choice": pl.Int64()}
)


@dataclass(frozen=True)
class Items:
    split: str
    next_post: pl.DataFrame
    who_acted: pl.DataFrame

    @property
    def tables(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        return self.next_post, self.who_acted


def default_split(release: Release) -> SplitChoice:
    """`test` if it can give an interval worth having, and otherwise `folds`."""
    stories = release.scan("who_acted").filter(split="test").select("story_id").collect()
    enough = stories.height >= FEW_MATCHES and stories.n_unique() >= MIN_RESAMPLED_STORIES
    return "test" if enough else "folds"


def choose_items(release: Release, split: str, limit: int | None) -> Items:
    """A limit takes from each story in turn, since an interval rests on the number of stories."""

    def chosen(task: str) -> pl.DataFrame:
        rows = release.scan(task)
        rows = rows if split == "folds" else rows.filter(split=split)
        # An id is a hash, so this order is as good as random.
        rows = rows.sort(pl.col("item_id").rank().over("story_id"), "item_id")
        return rows.slice(0, limit).collect()

    return Items(split, chosen("next_post"), chosen("who_acted"))
