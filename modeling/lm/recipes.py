"""Which models exist and how each is built and trained. Imports nothing heavy."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from modeling.lm.stored import migrated_recipe

Text = Literal["action", "char"]

RULES_VERSION = 2
SPLITS = ("train", "dev", "test")
VOCABULARY_SIZE: dict[Text, int] = {"action": 20_000, "char": 10_000}
# Every recipe is scored on the paper's g words of each text, whatever g it trained with.
SCORED_WORDS: dict[Text, int] = {"action": 100, "char": 200}
OTHER: dict[Text, Text] = {"action": "char", "char": "action"}
TEXT_NAMES: dict[Text, str] = {"action": "actions", "char": "sheets"}


@dataclass(frozen=True)
class Task:
    """What a model predicts, and whether it reads the character's other text."""

    text: Text
    conditioned: bool


MODELS = {
    "action-lm": Task("action", conditioned=False),
    "action-lms": Task("action", conditioned=True),
    "char-lm": Task("char", conditioned=False),
    "char-lms": Task("char", conditioned=True),
}


@dataclass(frozen=True)
class Recipe:
    """A network and its training. A field's default also serves models stored without it."""

    network: Literal["paper", "pointer"] = "paper"
    layers: int = 1
    hidden: int = 50
    embedding: int = 50
    features: int = 0  # units of the paper's feature network
    feature_scale: float = 1  # multiplies their output, and so how fast its readers learn
    memory: int = 0  # earlier tokens that the pointer network can copy
    copying: bool = True  # without it, the pointer network only attends to them
    side_mean: bool = False  # the pointer network also reads the side information's mean vector
    g: int = 100  # words of each text to train on
    h: int = 25  # words of side information
    dropout: float = 0.65
    lstm_dropout: bool = True  # the paper's network also drops units after each LSTM layer
    epochs: float = 60
    patience: int = 3  # evaluations without progress before stopping; 0 anneals instead
    pretraining_epochs: float = 0
    steps: int = 0  # pretraining ends in time to stay within this many updates
    batch_size: int = 128  # rows of a batch, fewer on a small corpus
    window: int = 32  # tokens of a row, and the reach of backpropagation
    samples: int = 1024  # words in the training softmax; 0 is the exact one
    learning_rate: float = 0.003
    beta2: float = 0.999
    weight_decay: float = 0
    clip: float = 5.0

    @classmethod
    def from_stored(cls, fields: Mapping[str, Any]) -> "Recipe":
        return cls(**migrated_recipe(fields))


# At full scale the feature weights learn each training character's words by heart, and an LSTM of
# 50 units cannot spare two thirds of them to dropout.
_PAPER_LMS = Recipe(
    embedding=100,
    features=256,
    feature_scale=0.02,
    lstm_dropout=False,
    samples=256,
    learning_rate=0.008,
)
_PAPER = {
    "action-lm": Recipe(layers=2, hidden=256, embedding=256, epochs=14),
    "action-lms": replace(_PAPER_LMS, epochs=60),
    "char-lm": Recipe(hidden=100, embedding=100, g=200, epochs=62),
    "char-lms": replace(_PAPER_LMS, g=200, h=100, epochs=91),
}

_LARGE = Recipe(
    network="pointer",
    layers=2,
    hidden=256,
    embedding=256,
    memory=384,
    g=400,
    h=230,
    dropout=0.1,
    epochs=1.5,
    patience=0,
    pretraining_epochs=3,
    steps=8_000,
    batch_size=64,
    learning_rate=0.0025,
    beta2=0.99,
    weight_decay=0.05,
    clip=1.0,
)
# A forum's worth of text: fewer weights and more passes, held back by more dropout and decay.
_MEDIUM = replace(
    _LARGE,
    layers=1,
    hidden=384,
    embedding=192,
    memory=256,
    h=150,
    dropout=0.15,
    epochs=1,
    pretraining_epochs=4,
    steps=6_500,
    batch_size=32,
    samples=512,
    learning_rate=0.004,
    weight_decay=0.1,
)
_SMALL = replace(
    _LARGE,
    layers=1,
    hidden=64,
    embedding=64,
    memory=192,
    h=120,
    side_mean=True,  # too little text to learn what a sheet implies from copying alone
    epochs=4,
    steps=1_500,
    samples=256,
    learning_rate=0.006,
)
SMALL_CORPUS_TOKENS, LARGE_CORPUS_TOKENS = 100_000, 1_000_000


def paper_recipe(model: str) -> Recipe:
    """The sizes and limits of Louis and Sutton's section 4.2."""
    return _PAPER[model]


def best_recipe(corpus_tokens: int) -> Recipe:
    """One network for all four models, narrower where there is little text to fill it."""
    if corpus_tokens < SMALL_CORPUS_TOKENS:
        return _SMALL
    return _MEDIUM if corpus_tokens < LARGE_CORPUS_TOKENS else _LARGE


def matcher_epochs(corpus_tokens: int) -> int:
    return 3 if corpus_tokens < SMALL_CORPUS_TOKENS else 12


def with_epochs(recipe: Recipe, epochs: int) -> Recipe:
    """The recipe with another number of passes, which also bounds its pretraining."""
    return replace(recipe, epochs=epochs, pretraining_epochs=min(recipe.pretraining_epochs, epochs))
