"""The baseline: eager PyTorch in float32, with a full softmax and plain Adam."""

import torch
from torch import Tensor, nn

from modeling.lm.data.batches import Batch
from modeling.lm.model import LanguageModel
from modeling.lm.networks.noise import Draws, Dropout
from modeling.lm.networks.softmax import exact_log_probs
from modeling.lm.recipes import Recipe


class TextbookLstm(nn.Module):
    """The paper's network, as its equations read."""

    def __init__(self, recipe: Recipe, words: int, side_width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, recipe.embedding)
        self.feature = nn.Linear(side_width, recipe.features) if recipe.features else None
        self.dropout = nn.Dropout(recipe.dropout)
        self.lstm = nn.LSTM(
            recipe.embedding + recipe.features,
            recipe.hidden,
            recipe.layers,
            batch_first=True,
            dropout=recipe.dropout if recipe.layers > 1 else 0,
        )
        self.output = nn.Linear(recipe.hidden + recipe.features, words)
        self.state: tuple[Tensor, Tensor] | None = None

    def forward(self, batch: Batch) -> Tensor:
        side = [self.feature(batch.sides).tanh()] if self.feature else []
        inputs = self.dropout(torch.cat([self.embedding(batch.inputs), *side], dim=-1))
        outputs, (hidden, cell) = self.lstm(inputs, self.state)
        self.state = hidden.detach(), cell.detach()
        logits = self.output(self.dropout(torch.cat([outputs, *side], dim=-1)))
        targets = batch.targets.long().masked_fill(~batch.real, -100)
        return nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten())


class EagerPointer(nn.Module):
    """Recipe `best` has no textbook network, so this trains ours in the textbook way."""

    def __init__(self, model: LanguageModel, batch_size: int) -> None:
        super().__init__()
        self.network = model.network
        self.state = model.network.initial_state(batch_size)
        self.dropout = Dropout(Draws(0, model.device), model.recipe.dropout)

    def forward(self, batch: Batch) -> Tensor:
        prediction = self.network(batch, self.state, self.dropout)
        return -(exact_log_probs(self.network, prediction, batch.targets) * batch.real).mean()


class Textbook:
    def __init__(self, model: LanguageModel, batch_size: int) -> None:
        self.recipe = model.recipe
        self.network: nn.Module
        if model.recipe.network == "paper":
            width = model.side_vectors.matrix.shape[1] if model.side_vectors else 0
            self.network = TextbookLstm(model.recipe, len(model.vocabulary), width).to(model.device)
        else:
            self.network = EagerPointer(model, batch_size)
        self.adam = torch.optim.Adam(self.network.parameters(), model.recipe.learning_rate)

    def update(self, batch: Batch) -> None:
        self.adam.zero_grad(set_to_none=self.recipe.network == "paper")
        self.network(batch).backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), self.recipe.clip)
        self.adam.step()
