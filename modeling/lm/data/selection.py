"""Which unfiltered sentences are most like the filtered ones (Moore and Lewis 2010).

Dice, rules and table talk come last, in any language and with no list of them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from modeling.lm.data.texts import EOS, NO_WORDS, Passage

# A sentence is judged as if it had this many more words, all neutral, so that no one word decides.
_NEUTRAL_WORDS = 2


def most_alike(
    unfiltered: Sequence[Passage], filtered: Sequence[Passage], share: float
) -> list[Passage]:
    """The passages, less all but that `share` of their tokens, in whole sentences."""
    if share >= 1 or not unfiltered:
        return list(unfiltered)
    codes = np.concatenate([passage.codes for passage in unfiltered])
    examples = np.concatenate([NO_WORDS, *(passage.codes for passage in filtered)])
    general = np.bincount(codes) / len(codes)
    wanted = np.bincount(examples, minlength=len(general)) / max(len(examples), 1)
    # Mixed with the general share, or a word that the examples lack would count infinitely.
    evidence = np.where(codes == EOS, 0, np.log((wanted[codes] / general[codes] + 1) / 2))
    lengths = np.diff(np.flatnonzero(codes == EOS), prepend=-1)
    likeness = np.add.reduceat(evidence, np.cumsum(lengths) - lengths) / (lengths + _NEUTRAL_WORDS)
    order = np.argsort(-likeness, kind="stable")
    chosen = np.zeros(len(lengths), bool)
    chosen[order[: np.searchsorted(np.cumsum(lengths[order]), share * len(codes)) + 1]] = True
    ends = np.cumsum([len(passage.codes) for passage in unfiltered])
    masks = np.split(np.repeat(chosen, lengths), ends[:-1])
    return [
        replace(passage, codes=passage.codes[mask])
        for passage, mask in zip(unfiltered, masks, strict=True)
        if mask.any()
    ]
