"""What the two networks have in common."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from modeling.lm.data.batches import Batch
from modeling.lm.data.texts import Floats
from modeling.lm.data.vocabulary import Vocabulary, WordVectors

State = list[Tensor]


class Prediction(NamedTuple):
    """A distribution over the next token for each of a batch's positions.

    A word's logit is `features` times its output vector. With `copy_logits`, the softmax also
    runs over the remembered tokens, and a word's probability is the sum over its places.
    """

    features: Tensor  # [lanes, window, width]
    copy_logits: Tensor | None = None  # [lanes, window, memory]
    copy_tokens: Tensor | None = None  # [lanes, memory]


@dataclass(frozen=True)
class Noise:
    """The randomness of one training run, apart from every other in the process."""

    generator: torch.Generator
    rate: float

    def drop(self, values: Tensor, *, per_lane: bool = False) -> Tensor:
        """Dropout on [lanes, window, width]; `per_lane` keeps one mask through the window."""
        if not self.rate:
            return values
        lanes, window, width = values.shape
        shape = (lanes, 1 if per_lane else window, width)
        count = math.prod(shape)
        # A byte of a 64-bit draw decides each unit; `bernoulli_` would be ten times slower.
        draws = values.new_empty(-(-count // 8), dtype=torch.long)
        draws.random_(-(2**63), None, generator=self.generator)
        dropped = min(round(self.rate * 256), 255)
        kept = draws.view(torch.uint8)[:count].view(shape).ge_(dropped)
        return values * kept.to(values.dtype).mul_(256 / (256 - dropped))


QUIET = Noise(torch.Generator(), 0.0)


class Network(nn.Module):
    """Reads a batch, updating `state` in place, which lets a CUDA graph replay it."""

    output_bias: nn.Parameter

    @property
    def output_vectors(self) -> Tensor:
        raise NotImplementedError

    def blank_state(self, lanes: int) -> State:
        raise NotImplementedError

    def forward(self, batch: Batch, state: State, noise: Noise = QUIET) -> Prediction:
        raise NotImplementedError

    @torch.no_grad()
    def initialise(
        self, vocabulary: Vocabulary, vectors: WordVectors, generator: torch.Generator
    ) -> None:
        """Draw the weights from `generator`, and start as a unigram model."""
        draw_weights(self, generator)
        self.output_bias.copy_(torch.from_numpy(vocabulary.unigram_log_probs()))


@torch.no_grad()
def draw_weights(network: nn.Module, generator: torch.Generator) -> None:
    """PyTorch's own initial weights would come from the generator that all threads share."""
    for name, weight in network.named_parameters():
        if weight.dim() == 2:
            bound = weight.shape[1] ** -0.5
            weight.uniform_(-bound, bound, generator=generator)
        elif "bias" in name:
            weight.zero_()
        if "bias_ih" in name:
            weight.chunk(4)[1].fill_(1)  # an LSTM's forget gate starts open


def recur(lstm: nn.LSTM, inputs: Tensor, batch: Batch, carried: Tensor) -> Tensor:
    """Run one layer from `carried` [2, lanes, hidden], or from zero where a document begins."""
    hidden, cell = (carried * (batch.positions[:, :1] > 0)).unsqueeze(1)
    if inputs.is_cuda:
        # Autocast would hand cuDNN float16, which needs loss scaling; TF32 does not.
        with torch.autocast("cuda", enabled=False):
            outputs, last = lstm(inputs.float(), (hidden, cell))
    else:
        outputs, last = lstm(inputs, (hidden, cell))
    carried.copy_(torch.cat(last).detach())
    return torch.as_tensor(outputs)


def lookup(table: Tensor, ids: Tensor) -> Tensor:
    """Rows of a table. On a CPU the gradient is sparse, so its cost ignores the table's size."""
    if table.is_cpu:
        return nn.functional.embedding(ids, table, sparse=True)
    return table.index_select(0, ids.flatten()).unflatten(0, ids.shape)  # type: ignore[no-any-return]


def centred(vectors: Floats) -> Tensor:
    """Word vectors less their mean, at unit length."""
    return nn.functional.normalize(torch.from_numpy(vectors - vectors.mean(axis=0)))


def principal_parts(vectors: Floats, width: int) -> Tensor:
    """Centred word vectors on their first `width` principal axes at most, at unit length."""
    rows = centred(vectors)
    axes = torch.linalg.eigh(rows.T @ rows).eigenvectors[:, -width:]
    return nn.functional.normalize(rows @ axes)
