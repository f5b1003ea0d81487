"""The network of Louis and Sutton's section 4.1."""

import torch
from torch import Tensor, nn

from modeling.lm.data.batches import Batch
from modeling.lm.networks.base import QUIET, Network, Noise, Prediction, State, lookup, recur
from modeling.lm.recipes import Recipe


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

    def blank_state(self, lanes: int) -> State:
        return [self.output.new_zeros(2, lanes, self.recipe.hidden) for _ in self.lstms]

    def forward(self, batch: Batch, state: State, noise: Noise = QUIET) -> Prediction:
        side = [self.feature(batch.sides).tanh()] if self.feature else []
        values = noise.drop(torch.cat([lookup(self.embedding, batch.inputs), *side], dim=-1))
        for lstm, carried in zip(self.lstms, state, strict=True):
            assert isinstance(lstm, nn.LSTM)
            values = noise.drop(recur(lstm, values, batch, carried))
        return Prediction(torch.cat([values, *map(noise.drop, side)], dim=-1))
