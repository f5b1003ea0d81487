"""The log-probability of each token of some passages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from modeling.lm.data.batches import Stream
from modeling.lm.data.documents import TARGET
from modeling.lm.data.texts import Floats, Passage
from modeling.lm.devices import full_precision, mixed_precision
from modeling.lm.networks.base import Network
from modeling.lm.networks.softmax import exact_log_probs


@dataclass(frozen=True)
class TextScore:
    tokens: list[str]  # as the model knows them, with <unk> and <eos>
    log_probs: Floats  # natural logarithms

    @property
    def perplexity(self) -> float | None:
        return perplexity([self.log_probs])


@dataclass(frozen=True)
class PassageScorer:
    """Scores fixed passages with a network's present weights."""

    network: Network
    stream: Stream
    owners: list[Passage | None]
    passages: Sequence[Passage]

    @torch.no_grad()
    def log_probs(self, batch_size: int = 0, *, rough: bool = False) -> list[Floats]:
        """Each passage's natural log-probabilities, one a token, from the exact softmax.

        `rough` allows bfloat16, which is several times faster where the hardware has it.
        """
        stream = self.stream
        if not stream.tokens:
            return [np.empty(0, np.float32) for _ in self.passages]
        plan = stream.packed(batch_size or (32 if stream.device.type == "cpu" else 256))
        # Padding lands in a spare last place.
        found = torch.zeros(stream.tokens + 1, device=stream.device)
        with mixed_precision(stream.device) if rough else full_precision():
            state = self.network.initial_state(plan.shape[1])
            for windows in plan:
                batch = stream.batch(windows)
                wanted = batch.real & (batch.roles == TARGET)
                prediction = self.network(batch, state)
                values = exact_log_probs(self.network, prediction, batch.targets, wanted)
                found[torch.where(wanted, batch.places, stream.tokens)] = values
        pieces = np.split(found[:-1].cpu().numpy(), stream.turn_ends[:-1])
        by_passage = dict(zip(self.owners, pieces, strict=True))
        return [by_passage[passage] for passage in self.passages]


def perplexity(log_probs: Sequence[Floats]) -> float | None:
    """None where there is nothing to score."""
    if not any(map(len, log_probs)):
        return None
    with np.errstate(over="ignore"):
        return float(np.exp(-np.concatenate(log_probs).mean(dtype=np.float64)))
