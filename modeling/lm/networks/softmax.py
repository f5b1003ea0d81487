"""From a network's prediction to the log-probability of each target: exact, or sampled."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from modeling.lm.data.vocabulary import Vocabulary
from modeling.lm.networks.base import Network, Prediction, lookup

_NEVER = -1e4
_CPU_ROWS = 256  # logits for this many tokens stay in the cache
_DEVICE_ROWS = 8192


def _combine(prediction: Prediction, targets: Tensor, own: Tensor, total: Tensor) -> Tensor:
    """Add the copied places to the target's logit `own` and to the log-sum `total`."""
    if prediction.copy_logits is None or prediction.copy_tokens is None:
        return own - total
    logits = prediction.copy_logits.float()
    shift = torch.maximum(logits.amax(-1), total).detach()
    weights = (logits - shift.unsqueeze(-1)).clamp(min=-60).exp()  # exp is slow on underflow
    hits = prediction.copy_tokens.unsqueeze(1) == targets.unsqueeze(2)
    copied = (weights * hits).sum(-1).clamp(min=1e-30).log()
    return torch.logaddexp(own - shift, copied) - (weights.sum(-1) + (total - shift).exp()).log()


def exact_log_probs(
    network: Network, prediction: Prediction, targets: Tensor, wanted: Tensor | None = None
) -> Tensor:
    """With the full softmax. Only positions in the mask `wanted` get a meaningful value."""
    features, ids = prediction.features.flatten(0, 1), targets.flatten().long()
    blocks: Sequence[Tensor | slice]
    if wanted is not None and ids.is_cpu:
        blocks = wanted.flatten().nonzero().flatten().split(_CPU_ROWS)
    else:
        blocks = [slice(row, row + _DEVICE_ROWS) for row in range(0, len(ids), _DEVICE_ROWS)]
    own, total = (features.new_zeros(len(ids), dtype=torch.float32) for _ in range(2))
    for block in blocks:
        logits = torch.nn.functional.linear(
            features[block], network.output_vectors, network.output_bias
        ).float()
        picked = ids[block].unsqueeze(1)
        own[block] = logit = logits.gather(1, picked).squeeze(1)
        total[block] = logit - logits.log_softmax(-1).gather(1, picked).squeeze(1)
    return _combine(prediction, targets, own.view_as(targets), total.view_as(targets))


def next_log_probs(network: Network, prediction: Prediction, position: int) -> Tensor:
    """The whole distribution at one position of the first row."""
    logits = network.output_vectors @ prediction.features[0, position] + network.output_bias
    if prediction.copy_logits is None or prediction.copy_tokens is None:
        return logits.log_softmax(-1)
    shares = torch.cat([logits, prediction.copy_logits[0, position]]).softmax(-1)
    tokens = prediction.copy_tokens[0].clamp(max=len(logits) - 1)  # empty slots have no share
    return shares[: len(logits)].index_add(0, tokens, shares[len(logits) :]).log()


class SampledSoftmax:
    """Estimates the softmax's sum from a fixed number of words, drawn anew for each batch.

    Common words are always drawn. The others are drawn without replacement, by systematic
    sampling in order of frequency, and weighted by the inverse of their chance.
    """

    def __init__(self, vocabulary: Vocabulary, samples: int, device: torch.device) -> None:
        weights = (np.array(vocabulary.counts) + 1.0) ** 0.75
        chances = np.full(len(weights), float(samples == len(weights)))
        while abs(chances.sum() - samples) > 1e-6:
            free = chances < 1
            scale = (samples - np.count_nonzero(~free)) / weights[free].sum()
            chances[free] = np.minimum(1, weights[free] * scale)
        self._edges = torch.tensor(np.cumsum(chances)[:-1], dtype=torch.float32, device=device)
        self._log_chances = torch.tensor(np.log(chances), dtype=torch.float32, device=device)
        self._ticks = torch.arange(samples, device=device)

    def log_probs(
        self, network: Network, prediction: Prediction, targets: Tensor, start: Tensor | float
    ) -> Tensor:
        """`start`, between 0 and 1, decides which words are drawn."""
        drawn = torch.searchsorted(self._edges, self._ticks + start * 0.998 + 0.001)
        features, ids = prediction.features.flatten(0, 1), targets.flatten().long()
        both = torch.cat([ids, drawn])
        sizes = [len(ids), len(drawn)]
        own_vectors, vectors = lookup(network.output_vectors, both).split(sizes)
        own_bias, bias = network.output_bias.index_select(0, both).split(sizes)
        own = (features * own_vectors).sum(-1) + own_bias
        logits = torch.nn.functional.linear(features, vectors, bias - self._log_chances[drawn])
        # The target counts once, exactly, so it leaves the sample where it was drawn too.
        slot = torch.searchsorted(drawn, ids).clamp(max=len(drawn) - 1)
        penalty = (drawn[slot] == ids).to(logits.dtype) * _NEVER
        total = torch.logaddexp(own, _LogSumExp.apply(logits, slot, penalty))
        return _combine(prediction, targets, own.view_as(targets), total.view_as(targets))


class _LogSumExp(torch.autograd.Function):
    """Row-wise log-sum-exp after a penalty on one column, in two passes instead of eight."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, slot: Tensor, penalty: Tensor) -> Tensor:
        logits = logits.detach().scatter_add_(1, slot.unsqueeze(1), penalty.unsqueeze(1))
        with torch.autocast(logits.device.type, enabled=False):
            shares = logits.softmax(-1)
        ctx.save_for_backward(shares)
        return logits.amax(-1).float() - shares.amax(-1).float().log()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        (shares,) = ctx.saved_tensors
        return shares.mul_(gradient.to(shares.dtype).unsqueeze(1)), None, None
