"""The network of Louis and Sutton's section 4.1."""

import torch
from torch import Tensor, nn

from modeling.lm.data.batches import Batch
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
from modeling.lm.networks.noise import NO_DROPOUT, Dropout
from modeling.lm.recipes import Recipe

# The lengths at which pretrained vectors start: as inputs, and as the output weights of the LSTM
# and of the feature embedding.
INPUT_NORM, OUTPUT_NORM, FEATURE_NORM = 4, 1, 0.3


class PaperNetwork(Network):
    """An LSTM whose input and output are both joined to a feature embedding of the side text."""

    def __init__(self, recipe: Recipe, words: int, side_width: int) -> None:
        super().__init__()
        self.recipe = recipe
        self.embedding = nn.Parameter(torch.empty(words, recipe.embedding))
        self.feature = nn.Linear(side_width, recipe.features) if recipe.features else None
        widths = [recipe.embedding + recipe.features] + [recipe.hidden] * (recipe.layers - 1)
        # Single layers, stacked here: cuDNN's own dropout does not repeat for a seed.
        self.lstms = nn.ModuleList(nn.LSTM(w, recipe.hidden, batch_first=True) for w in widths)
        self.output = nn.Parameter(torch.empty(words, recipe.hidden + recipe.features))
        self.output_bias = nn.Parameter(torch.empty(words))

    @property
    def output_vectors(self) -> Tensor:
        return self.output

    def initial_state(self, batch_size: int) -> NetworkState:
        size, device = self.recipe.hidden, self.output.device
        return NetworkState([LstmState.zeros(batch_size, size, device) for _ in self.lstms])

    def forward(
        self, batch: Batch, state: NetworkState, dropout: Dropout = NO_DROPOUT
    ) -> Prediction:
        side = []
        if self.feature:
            features = self.feature(dropout(batch.sides)).tanh()  # (B, T, features)
            side.append(features * self.recipe.feature_scale)
        x = dropout(torch.cat([lookup(self.embedding, batch.inputs), *side], dim=-1))
        for lstm, lstm_state in zip(self.lstms, state.layers, strict=True):
            assert isinstance(lstm, nn.LSTM)
            x = run_lstm(lstm, x, batch, lstm_state)  # (B, T, H)
            x = dropout(x) if self.recipe.lstm_dropout else x
        return Prediction(torch.cat([x, *map(dropout, side)], dim=-1))

    @torch.no_grad()
    def initialise(
        self, vocabulary: Vocabulary, vectors: PretrainedVectors, generator: torch.Generator
    ) -> None:
        super().initialise(vocabulary, vectors, generator)
        H, scale = self.recipe.hidden, self.recipe.feature_scale
        start_from_vectors(self.embedding, vocabulary, vectors, INPUT_NORM)
        start_from_vectors(self.output[:, :H], vocabulary, vectors, OUTPUT_NORM)
        if self.feature:
            start_from_vectors(self.output[:, H:], vocabulary, vectors, FEATURE_NORM / scale)
