"""Scoring many texts after each of many contexts, without reading a context twice."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from modeling.lm.data.documents import CONTEXT, lay_out
from modeling.lm.data.texts import Codes, Floats, Lexicon, Passage
from modeling.lm.devices import mixed_precision
from modeling.lm.model import LanguageModel
from modeling.lm.networks.softmax import SampledSoftmax

ROWS = 48  # of a batch
# The softmax's sum is estimated from so many words. They are the same for every pair, so most of
# the error cancels when two contexts are compared.
SAMPLED_WORDS = 1024


@torch.no_grad()
def log_probs_after(
    model: LanguageModel,
    readings: Sequence[tuple[Codes, Sequence[Codes]]],
    lexicon: Lexicon,
    limit: int,
) -> list[list[Floats]]:
    """For each context and its texts, the log-probabilities of each text's first `limit` words."""
    words = min(SAMPLED_WORDS, len(model.vocabulary))
    softmax = SampledSoftmax(model.vocabulary, words, model.device)
    found: list[list[Floats]] = []
    with mixed_precision(model.device):
        for start in range(0, len(readings), ROWS):
            group = readings[start : start + ROWS]
            scored = iter(_score(model, softmax, group, lexicon, limit))
            found += [[next(scored) for _ in texts] for _, texts in group]
    return found


def _score(
    model: LanguageModel,
    softmax: SampledSoftmax,
    readings: Sequence[tuple[Codes, Sequence[Codes]]],
    lexicon: Lexicon,
    limit: int,
) -> list[Floats]:
    network, window = model.network, model.recipe.window
    pairs = [(context, text) for context, texts in readings for text in texts]
    passages = [Passage(str(n), "", str(n), "", text) for n, (_, text) in enumerate(pairs)]
    sides = {str(n): context for n, (context, _) in enumerate(pairs)}
    documents = lay_out(model.task, model.recipe, passages, sides, limit)
    stream = model.stream(documents, lexicon, window)
    context_of = np.repeat(np.arange(len(readings)), [len(texts) for _, texts in readings])
    shared = np.array([len(d[0].codes) // window if d[0].role == CONTEXT else 0 for d in documents])
    starts, lengths = stream.first_windows + shared, stream.window_counts - shared

    def batch_of(windows: np.ndarray, present: np.ndarray) -> Tensor:
        return torch.from_numpy(np.where(present, windows, stream.windows)).to(stream.device)

    # The whole windows of each context, in its first pair. They are lined up to end together.
    after_contexts = network.initial_state(len(readings))
    leaders = np.unique(context_of, return_index=True)[1]
    for back in range(shared.max(), 0, -1):
        windows = starts[leaders] - back
        network(stream.batch(batch_of(windows, shared[leaders] >= back)), after_contexts)

    found = torch.zeros(stream.tokens + 1, device=stream.device)  # padding lands in the last place
    for rows in np.array_split(np.argsort(lengths, kind="stable"), -(-len(pairs) // ROWS)):
        state = after_contexts.rows(torch.from_numpy(context_of[rows]).to(stream.device))
        for step in range(lengths[rows].max()):
            batch = stream.batch(batch_of(starts[rows] + step, step < lengths[rows]))
            values = softmax.log_probs(network, network(batch, state), batch.targets, start=0.5)
            found[torch.where(batch.real, batch.places, stream.tokens)] = values.float()
    pieces = np.split(found[:-1].cpu().numpy(), stream.turn_ends[:-1])
    turns = (turn for document in documents for turn in document)
    return [piece for turn, piece in zip(turns, pieces, strict=True) if turn.passage]
