"""What a measure declares, if it has a value at each word or sentence."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from modeling.interest.prose.meaning import Meaning
from modeling.vectors.table import Floats


@dataclass(frozen=True)
class Curve:
    """Its mean is the figure of a story or a post. NaN marks a place without a value."""

    name: str
    description: str
    per: Literal["word", "sentence"]
    values: Callable[[Meaning], Floats]
    needs: str = "a word"  # completes "it takes at least ...", where a story has no figure
