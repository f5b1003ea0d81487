"""Settings of the interestingness measures. None of them changes `score`."""

from pydantic import Field

from warehouse.settings import Section


class InterestSettings(Section):
    """How keywords are clustered, and how the curves and the plot are made."""

    cluster_distance: float = Field(
        default=0.65,
        gt=0,
        le=2,
        description="The largest cosine distance between two keywords of one cluster.",
    )
    min_cluster_words: int = Field(
        default=3, ge=2, description="The fewest keywords that make a cluster."
    )
    max_cluster_keywords: int = Field(
        default=300,
        ge=10,
        le=5000,
        description="A story with more keywords has only this many, its most telling, clustered.",
    )
    peaks: int = Field(default=5, ge=1, description="How many peaks of unexpectedness to name.")
    seed: int = Field(default=0, ge=0, description="Seed of the t-SNE plot.")
