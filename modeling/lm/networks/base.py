"""What the two networks have in common.

Shapes are noted as in nanoGPT: B rows of a batch, T tokens in a row's window, and C channels.
H is an LSTM's size, and M the number of tokens in a memory.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from modeling.lm.data.batches import Batch
from modeling.lm.data.texts import Floats
from modeling.lm.data.vocabulary import PretrainedVectors, Vocabulary
from modeling.lm.networks.memory import Memory
from modeling.lm.networks.noise import NO_DROPOUT, Dropout


class LstmState(NamedTuple):
    hidden: Tensor  # (1, B, H)
    cell: Tensor  # (1, B, H)

    @classmethod
    def zeros(cls, batch_size: int, size: int, device: torch.device) -> "LstmState":
        return cls(*(torch.zeros(1, batch_size, size, device=device) for _ in cls._fields))


class NetworkState(NamedTuple):
    """What each row of a batch carries from one window to the next."""

    layers: list[LstmState]
    memory: Memory | None = None

    @property
    def tensors(self) -> list[Tensor]:
        return [tensor for part in (*self.layers, self.memory or ()) for tensor in part]

    def rows(self, numbers: Tensor) -> "NetworkState":
        """A copy of these rows, in this order."""
        return NetworkState(
            [LstmState(*(tensor[:, numbers] for tensor in layer)) for layer in self.layers],
            self.memory and Memory(*(tensor[numbers] for tensor in self.memory)),
        )


class Prediction(NamedTuple):
    """A distribution over the next token for each of a batch's positions.

    A word's logit is `features` times its output vector. With `copy_logits`, the softmax also
    runs over the remembered tokens, and a word's probability is the sum over its places.
    """

    features: Tensor  # (B, T, C)
    copy_logits: Tensor | None = None  # (B, T, M)
    copy_tokens: Tensor | None = None  # (B, M)


class Network(nn.Module):
    """Reads a batch, updating `state` in place, which lets a CUDA graph replay it."""

    output_bias: nn.Parameter

    @property
    def output_vectors(self) -> Tensor:
        raise NotImplementedError

    def initial_state(self, batch_size: int) -> NetworkState:
        raise NotImplementedError

    def forward(
        self, batch: Batch, state: NetworkState, dropout: Dropout = NO_DROPOUT
    ) -> Prediction:
        raise NotImplementedError

    @torch.no_grad()
    def initialise(
        self, vocabulary: Vocabulary, vectors: PretrainedVectors, generator: torch.Generator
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


def run_lstm(lstm: nn.LSTM, x: Tensor, batch: Batch, state: LstmState) -> Tensor:
    """(B, T, C) to (B, T, H), going on from `state`, or from zero where a document begins."""
    continues = batch.positions[:, :1] > 0  # (B, 1)
    start = (state.hidden * continues, state.cell * continues)
    if x.is_cuda:
        # Autocast would hand cuDNN float16, which needs loss scaling; TF32 does not.
        with torch.autocast("cuda", enabled=False):
            outputs, (hidden, cell) = lstm(x.float(), start)
    else:
        outputs, (hidden, cell) = lstm(x, start)
    state.hidden.copy_(hidden.detach())
    state.cell.copy_(cell.detach())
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


def start_from_vectors(
    table: Tensor, vocabulary: Vocabulary, vectors: PretrainedVectors, norm: float
) -> None:
    """Overwrite the row of each word that has a pretrained vector, at the length `norm`."""
    rows = {word: row for row, word in enumerate(vectors.words)}
    known = [token for token, word in enumerate(vocabulary.words) if word in rows]
    if len(known) > 1:
        pretrained = vectors.matrix[[rows[vocabulary.words[token]] for token in known]]
        reduced = principal_parts(pretrained, table.shape[1])
        table[known, : reduced.shape[1]] = reduced * norm
