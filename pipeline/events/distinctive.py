"""The verbs that set each character apart from all others."""

import polars as pl

VERBS_KEPT = 12
MIN_USES = 2
# The prior is the corpus's own use of verbs, and counts as this many events.
PRIOR_EVENTS = 500


def distinctive_verbs(events: pl.LazyFrame) -> pl.DataFrame:
    """Log odds with an informative Dirichlet prior, over their standard error.

    A plain ratio would favour verbs that were used once, and a plain count "say" and "look".
    """
    done = events.filter(pl.col("role") == "agent", ~pl.col("negated"))
    counts = done.group_by("story_id", "character_id", "verb").len("count")
    own = pl.col("count").cast(pl.Float64)
    overall, total, own_total = own.sum().over("verb"), own.sum(), own.sum().over("character_id")
    prior = PRIOR_EVENTS * overall / total
    here, elsewhere = own + prior, overall - own + prior
    odds = here / (own_total + PRIOR_EVENTS - here)
    odds_elsewhere = elsewhere / (total - own_total + PRIOR_EVENTS - elsewhere)
    z = (odds / odds_elsewhere).log() / (1 / here + 1 / elsewhere).sqrt()
    return (
        counts.collect(engine="streaming")
        .with_columns(z=z.round(3))
        .filter(pl.col("count") >= MIN_USES, pl.col("z").is_finite(), pl.col("z") > 0)
        .sort("story_id", "character_id", "z", "verb", descending=[False, False, True, False])
        .filter(pl.int_range(pl.len()).over("character_id") < VERBS_KEPT)
    )
