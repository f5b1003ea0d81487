"""The network of recipe `best`: a residual LSTM that can copy from what it has read."""

import torch
from torch import Tensor, nn

from modeling.lm.data.batches import Batch
from modeling.lm.data.documents import CONTEXT, ROLES
from modeling.lm.data.vocabulary import Vocabulary, WordVectors
from modeling.lm.networks.base import (
    QUIET,
    Network,
    Noise,
    Prediction,
    State,
    lookup,
    principal_parts,
    recur,
)
from modeling.lm.recipes import Recipe

_FACTS = 16  # plain numbers kept with a remembered token, padded to suit matrix kernels
_NGRAMS = 3
_UNSEEN = 1 << 30
_MASKED = -1e4
_VECTOR_LENGTH = 1.6  # of a pretrained embedding at the start
_GIST_LENGTH = 2.5  # the same for two free words as for a whole sheet
_GAIN = 4  # lets the output's scale, which starts small, grow quickly


class _Layer(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.lstm = nn.LSTM(width, hidden, batch_first=True)
        self.project = nn.Linear(hidden, width)

    def forward(self, values: Tensor, batch: Batch, carried: Tensor, noise: Noise) -> Tensor:
        hidden = recur(self.lstm, self.norm(values), batch, carried)
        return torch.add(values, self.project(noise.drop(hidden, per_lane=True)))


class PointerNetwork(Network):
    """Tied embeddings, LSTM layers, and attention over a memory of the document so far.

    A remembered token is kept with the state that preceded it, its own embedding and the words
    before it. The memory holds the document's opening, where the side information is, and its
    latest tokens. No gradient flows into it, so it costs little.
    """

    def __init__(self, recipe: Recipe, words: int, side_width: int) -> None:
        super().__init__()
        self.recipe = recipe
        width = recipe.embedding
        self.embedding = nn.Parameter(torch.empty(words, width))
        self.role_embedding = nn.Parameter(torch.empty(ROLES, width))
        self.layers = nn.ModuleList(_Layer(width, recipe.hidden) for _ in range(recipe.layers))
        self.summary_norm = nn.LayerNorm(width)
        self.read_query = nn.Linear(width, width)
        self.read_out = nn.Linear(width, width)
        self.mix_norm = nn.LayerNorm(width)
        self.mix_in = nn.Linear(width, 3 * width)
        self.mix_out = nn.Linear(3 * width, width)
        self.output_norm = nn.LayerNorm(width)
        self.copy_query = nn.Linear(width, 2 * width + _FACTS + _NGRAMS)
        self.output_bias = nn.Parameter(torch.empty(words))
        self.gist = nn.Linear(side_width, width, bias=False) if side_width else None

    @property
    def output_vectors(self) -> Tensor:
        return self.embedding

    @torch.no_grad()
    def initialise(
        self, vocabulary: Vocabulary, vectors: WordVectors, generator: torch.Generator
    ) -> None:
        super().initialise(vocabulary, vectors, generator)
        width = self.recipe.embedding
        self.copy_query.weight.mul_(0.1)
        if self.gist:
            self.gist.weight.zero_()
        self.copy_query.bias[2 * width] = -6  # copying starts with a small share
        self.copy_query.bias[-_NGRAMS:] = 1
        self.output_norm.weight.fill_(0.5 / _GAIN)
        rows = {word: row for row, word in enumerate(vectors.words)}
        known = [place for place, word in enumerate(vocabulary.words) if word in rows]
        if len(known) > 1:
            found = principal_parts(
                vectors.matrix[[rows[vocabulary.words[p]] for p in known]], width
            )
            self.embedding[known, : found.shape[1]] = found * _VECTOR_LENGTH

    def blank_state(self, lanes: int) -> State:
        recipe, zeros = self.recipe, self.embedding.new_zeros
        kind = self.embedding.device.type
        dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else None
        return [
            zeros(lanes, recipe.memory, recipe.embedding, dtype=dtype),
            zeros(lanes, recipe.memory, recipe.embedding + _FACTS, dtype=dtype),
            self.embedding.new_full((2 + _NGRAMS, lanes, recipe.memory), _UNSEEN, dtype=torch.int),
            *(zeros(2, lanes, recipe.hidden) for _ in self.layers),
        ]

    def forward(self, batch: Batch, state: State, noise: Noise = QUIET) -> Prediction:
        states, words, marks, *carried = state
        width = self.recipe.embedding
        roles = nn.functional.one_hot(batch.roles.long(), ROLES).float() @ self.role_embedding
        values = noise.drop(lookup(self.embedding, batch.inputs), per_lane=True) + roles
        for layer, own in zip(self.layers, carried, strict=True):
            values = layer(values, batch, own, noise)  # [lanes, window, width]

        summary = self.summary_norm(values)
        self._remember(batch, summary, state)
        positions, tokens, *ngrams = marks
        ahead = positions.unsqueeze(1) >= batch.positions.int().unsqueeze(2)
        mask = ahead.to(states.dtype).mul_(_MASKED)  # [lanes, window, memory]

        scores = torch.baddbmm(mask, self.read_query(summary) * width**-0.5, states.mT)
        # At a document's first position everything is masked, and the softmax would read it all.
        read = (scores.softmax(-1) @ words)[..., :width] * (batch.positions > 0).unsqueeze(-1)
        values = values + self.read_out(read)
        if self.gist:
            gist = nn.functional.normalize(batch.sides, dim=-1) * _GIST_LENGTH
            values = values + self.gist(noise.drop(gist, per_lane=True))
        mixed = self.mix_in(self.mix_norm(values)).relu()
        values = values + self.mix_out(noise.drop(mixed, per_lane=True))
        features = noise.drop(self.output_norm(values), per_lane=True) * _GAIN

        query = self.copy_query(features)
        by_state, by_word, by_ngram = query.split([width, width + _FACTS, _NGRAMS], -1)
        logits = torch.baddbmm(mask, by_state * width**-0.5, states.mT)
        logits = torch.baddbmm(logits, by_word, words.mT)
        endings = (batch.inputs, batch.bigrams, batch.trigrams)
        for bonus, ending, earlier in zip(by_ngram.split(1, -1), endings, ngrams, strict=True):
            same = ending.unsqueeze(2) == earlier.unsqueeze(1)
            logits = torch.addcmul(logits, bonus, same.to(logits.dtype))
        return Prediction(features, logits, tokens)

    @torch.no_grad()
    def _remember(self, batch: Batch, summary: Tensor, state: State) -> None:
        """Store the window. A position attends only to earlier ones, so targets stay hidden."""
        states, words, marks = state[:3]
        size = self.recipe.memory
        pinned = size * 5 // 8
        positions, targets = batch.positions, batch.targets
        slots = torch.where(
            positions < pinned, positions, pinned + (positions - pinned) % (size - pinned)
        )
        slots = (slots + size * torch.arange(len(slots), device=slots.device)[:, None]).flatten()
        bias = self.output_bias[targets]
        facts = torch.stack([torch.ones_like(bias), bias / 4 + 2, batch.roles & CONTEXT], -1)
        facts = nn.functional.pad(facts, (0, _FACTS - facts.shape[-1]))
        entries = torch.cat([lookup(self.embedding, targets), facts], -1)
        for memory, new in ((states, summary), (words, entries)):
            memory.flatten(0, 1).index_copy_(0, slots, new.flatten(0, 1).to(memory.dtype))
        marks[0].masked_fill_(positions[:, :1] == 0, _UNSEEN)
        new = torch.stack([positions.int(), targets, batch.inputs, batch.bigrams, batch.trigrams])
        marks.flatten(1).index_copy_(1, slots, new.flatten(1))
