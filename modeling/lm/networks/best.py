"""The network of recipe `best`: a residual LSTM that attends to what it has read, and can copy it.

    embeddings -> LSTM blocks -> attention over the memory -> MLP -> tied softmax + pointer

Shapes are (B, T, C) for batch, time and channels, and M is the size of the memory. The pointer is
a learned form of a continuous cache: words and remembered tokens compete in one softmax.
"""

import torch
from torch import Tensor, nn

from modeling.lm.data.batches import NGRAM_ORDERS, Batch
from modeling.lm.data.documents import CONTEXT, ROLES
from modeling.lm.data.vocabulary import PretrainedVectors, Vocabulary
from modeling.lm.networks.base import (
    LstmState,
    Network,
    NetworkState,
    Prediction,
    lookup,
    run_lstm,
    start_from_vectors,
)
from modeling.lm.networks.memory import Memory
from modeling.lm.networks.noise import NO_DROPOUT, Dropout
from modeling.lm.recipes import Recipe

MLP_EXPANSION = 3  # the MLP's width, in multiples of C
TOKEN_FEATURES = 16  # three are used; the rest is padding, for the sizes that matrix kernels like
# Words' log-probabilities run from about -12 to -4, and this centres and scales them to ±1.
LOG_PROB_CENTRE, LOG_PROB_SPREAD = -8, 4
SIDE_MEAN_NORM = 2.5  # a fixed length, so that two free words weigh as much as a whole sheet
# Adam moves each weight by about the learning rate, so a factor after the last LayerNorm lets the
# logits' scale grow that many times sooner.
OUTPUT_GAIN = 4

# The untrained network is close to a unigram model.
INITIAL_OUTPUT_SCALE = 0.5  # small, so that the output bias, a unigram model, decides at first
INITIAL_POINTER_SCALE = 0.1  # likewise, so that the pointer's biases decide at first
INITIAL_COPY_LOGIT = -6  # a remembered token weighs as much as a word of probability 1/400...
INITIAL_NGRAM_BONUS = 1  # ...and e times more for each n-gram that it would continue
PRETRAINED_NORM = 1.6  # a random row's is 0.58, so words with a pretrained vector start further out


class LstmBlock(nn.Module):
    """A pre-norm residual block, with an LSTM where a transformer has self-attention."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.lstm = nn.LSTM(width, hidden, batch_first=True)
        self.project = nn.Linear(hidden, width)

    def forward(self, x: Tensor, batch: Batch, state: LstmState, dropout: Dropout) -> Tensor:
        hidden = run_lstm(self.lstm, self.norm(x), batch, state)  # (B, T, H)
        return torch.add(x, self.project(dropout(hidden, locked=True)))


class MemoryAttention(nn.Module):
    """One head that finds earlier states like this one, and reads the words that followed."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)
        self.project = nn.Linear(width, width)

    def forward(self, x: Tensor, batch: Batch, memory: Memory, mask: Tensor) -> Tensor:
        C = x.shape[-1]
        scores = torch.baddbmm(mask, self.query(x) * C**-0.5, memory.keys.mT)  # (B, T, M)
        embeddings = (scores.softmax(-1) @ memory.values)[..., :C]  # (B, T, C)
        # At a document's first position every slot is masked, and the softmax would read them all.
        return torch.as_tensor(self.project(embeddings * (batch.positions > 0).unsqueeze(-1)))


class MLP(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.expand = nn.Linear(width, MLP_EXPANSION * width)
        self.project = nn.Linear(MLP_EXPANSION * width, width)

    def forward(self, x: Tensor, dropout: Dropout) -> Tensor:
        return torch.as_tensor(self.project(dropout(self.expand(x).relu(), locked=True)))


class Pointer(nn.Module):
    """The logit of copying each remembered token, as the sum of three matches."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.sizes = [width, width + TOKEN_FEATURES, NGRAM_ORDERS]
        self.query = nn.Linear(width, sum(self.sizes))

    @torch.no_grad()
    def initialise(self) -> None:
        self.query.weight.mul_(INITIAL_POINTER_SCALE)
        _, value_bias, ngram_bias = self.query.bias.split(self.sizes)
        value_bias[-TOKEN_FEATURES] = INITIAL_COPY_LOGIT  # meets the feature that is always 1
        ngram_bias.fill_(INITIAL_NGRAM_BONUS)

    def forward(self, x: Tensor, batch: Batch, memory: Memory, mask: Tensor) -> Tensor:
        C = x.shape[-1]
        key_query, value_query, ngram_bonus = self.query(x).split(self.sizes, -1)
        # Did the token follow a state like this one?
        logits = torch.baddbmm(mask, key_query * C**-0.5, memory.keys.mT)  # (B, T, M)
        # Is it the kind of word that is wanted?
        logits = torch.baddbmm(logits, value_query, memory.values.mT)
        # Did it follow the same last word, or two, or three?
        for n in range(NGRAM_ORDERS):
            same = batch.ngrams[:, :, None, n] == memory.ngrams[:, None, :, n]  # (B, T, M)
            logits = torch.addcmul(logits, ngram_bonus[:, :, None, n], same.to(logits.dtype))
        return logits


class PointerNetwork(Network):
    def __init__(self, recipe: Recipe, words: int, side_width: int) -> None:
        super().__init__()
        self.recipe = recipe
        C = recipe.embedding
        self.embedding = nn.Parameter(torch.empty(words, C))  # tied: also the output vectors
        # Tells side information from the text to predict, and filtered text from unfiltered.
        self.role_embedding = nn.Parameter(torch.empty(ROLES, C))
        self.layers = nn.ModuleList(LstmBlock(C, recipe.hidden) for _ in range(recipe.layers))
        self.attention_norm = nn.LayerNorm(C)
        self.attention = MemoryAttention(C)
        self.mlp_norm = nn.LayerNorm(C)
        self.mlp = MLP(C)
        self.output_norm = nn.LayerNorm(C)
        self.pointer = Pointer(C)
        self.output_bias = nn.Parameter(torch.empty(words))
        self.side_projection = nn.Linear(side_width, C, bias=False) if side_width else None

    def forward(
        self, batch: Batch, state: NetworkState, dropout: Dropout = NO_DROPOUT
    ) -> Prediction:
        roles = nn.functional.one_hot(batch.roles.long(), ROLES).float() @ self.role_embedding
        x = dropout(lookup(self.embedding, batch.inputs), locked=True) + roles  # (B, T, C)
        for layer, lstm_state in zip(self.layers, state.layers, strict=True):
            x = layer(x, batch, lstm_state, dropout)

        # The whole window enters the memory first, and the mask hides what is still to come.
        keys, memory = self.attention_norm(x), state.memory
        assert memory is not None
        memory.write(batch, keys, self._values(batch))
        mask = memory.causal_mask(batch)  # (B, T, M)
        x = x + self.attention(keys, batch, memory, mask)

        if self.side_projection:
            side_mean = nn.functional.normalize(batch.sides, dim=-1) * SIDE_MEAN_NORM
            x = x + self.side_projection(dropout(side_mean, locked=True))
        x = x + self.mlp(self.mlp_norm(x), dropout)
        x = dropout(self.output_norm(x), locked=True) * OUTPUT_GAIN
        if not self.recipe.copying:
            return Prediction(x)
        return Prediction(x, self.pointer(x, batch, memory, mask), memory.tokens)

    @torch.no_grad()
    def _values(self, batch: Batch) -> Tensor:
        """What the memory keeps of each target: (B, T, C + TOKEN_FEATURES)."""
        commonness = (self.output_bias[batch.targets] - LOG_PROB_CENTRE) / LOG_PROB_SPREAD
        is_side_information = batch.roles & CONTEXT
        features = torch.stack([torch.ones_like(commonness), commonness, is_side_information], -1)
        features = nn.functional.pad(features, (0, TOKEN_FEATURES - features.shape[-1]))
        return torch.cat([lookup(self.embedding, batch.targets), features], -1)

    @property
    def output_vectors(self) -> Tensor:
        return self.embedding

    def initial_state(self, batch_size: int) -> NetworkState:
        recipe, device = self.recipe, self.embedding.device
        C = recipe.embedding
        return NetworkState(
            [LstmState.zeros(batch_size, recipe.hidden, device) for _ in self.layers],
            Memory.empty(batch_size, recipe.memory, C, C + TOKEN_FEATURES, device),
        )

    @torch.no_grad()
    def initialise(
        self, vocabulary: Vocabulary, vectors: PretrainedVectors, generator: torch.Generator
    ) -> None:
        super().initialise(vocabulary, vectors, generator)
        self.pointer.initialise()
        self.output_norm.weight.fill_(INITIAL_OUTPUT_SCALE / OUTPUT_GAIN)
        if self.side_projection:
            self.side_projection.weight.zero_()
        start_from_vectors(self.embedding, vocabulary, vectors, PRETRAINED_NORM)
