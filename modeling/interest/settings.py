"""Settings of the interestingness measures."""

from pathlib import Path

from pydantic import Field

from warehouse.settings import Section

DEFAULT_WEIGHTS, REFIT = "default", "refit"
WEIGHTS_KIND, WEIGHTS_FILE = "interest_weights", "weights.json"
SHIPPED_WEIGHTS = Path(__file__).with_name("overall")


class InterestSettings(Section):
    """The score's weights, how keywords are clustered, and how much is listed."""

    weights: str = Field(
        default=DEFAULT_WEIGHTS,
        min_length=1,
        description="'default', 'refit' (the latest from `rpg interest --ratings --refit`), or the "
        "version or folder of such weights.",
    )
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
    pairs: int = Field(default=10, ge=1, description="The most set-ups and pay-offs to list.")
    seed: int = Field(default=0, ge=0, description="Seed of the t-SNE plot.")
