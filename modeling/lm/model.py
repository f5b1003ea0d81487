"""A trained model: its network, vocabulary and recipe, and the folder that keeps them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from modeling.lm.data.batches import Stream
from modeling.lm.data.documents import TARGET, Document, lay_out
from modeling.lm.data.texts import Codes, Floats, Lexicon, Passage, Sentences
from modeling.lm.data.vocabulary import Vocabulary, WordVectors
from modeling.lm.devices import choose_device, full_precision, mixed_precision
from modeling.lm.generation import continue_text
from modeling.lm.networks.base import Network
from modeling.lm.networks.best import PointerNetwork
from modeling.lm.networks.paper import PaperNetwork
from modeling.lm.networks.softmax import exact_log_probs
from modeling.lm.recipes import SCORED_WORDS, Recipe, Task
from warehouse.artifacts import require_known_format
from warehouse.errors import InputError, RpgError

FORMAT_VERSION = 1
_PAPER_SCORING_WINDOW = 128  # that network's scores do not depend on the window


@dataclass
class LanguageModel:
    task: Task
    recipe: Recipe
    vocabulary: Vocabulary
    side_vectors: WordVectors | None  # what is averaged as side information
    training: dict[str, Any] = field(default_factory=dict)
    network: Network = field(init=False)

    def __post_init__(self) -> None:
        words = len(self.vocabulary)
        width = self.side_vectors.matrix.shape[1] if self.side_vectors else 0
        kind = PaperNetwork if self.recipe.network == "paper" else PointerNetwork
        self.network = kind(self.recipe, words, width)

    @property
    def device(self) -> torch.device:
        return self.network.output_bias.device

    def generate(
        self,
        prime: str | Sentences = "ENT",
        context: str | Sentences = "",
        *,
        max_tokens: int = 12,
        temperature: float = 0.0,
        top_p: float = 1.0,
        seed: int = 0,
        sentences: int = 1,
    ) -> str:
        """The prime and its continuation, greedy unless `temperature` is above zero.

        Strings are words separated by spaces; `context` is the character's other text.
        """
        return continue_text(self, prime, context, max_tokens, temperature, top_p, seed, sentences)

    def stream(self, documents: Sequence[Document], lexicon: Lexicon, window: int) -> Stream:
        sides = None
        if self.side_vectors:
            texts = [turn.side for document in documents for turn in document]
            sides = self.side_vectors.means(texts, lexicon)
        return Stream(documents, self.vocabulary.ids(lexicon), sides, window, self.device)

    def scorer(
        self,
        passages: Sequence[Passage],
        sides: Mapping[str, Codes],
        lexicon: Lexicon,
        limit: int | None = None,
    ) -> "Scorer":
        """Prepare the first `limit` words of each passage, by default the paper's g."""
        words = limit or SCORED_WORDS[self.task.text]
        documents = lay_out(self.task, self.recipe, passages, sides, words)
        window = _PAPER_SCORING_WINDOW if self.recipe.network == "paper" else self.recipe.window
        owners = [turn.passage for document in documents for turn in document]
        return Scorer(self.network, self.stream(documents, lexicon, window), owners, passages)

    def save(self, folder: Path) -> None:
        tensors = {name: t.cpu().clone() for name, t in self.network.state_dict().items()}
        words: dict[str, Any] = asdict(self.vocabulary)
        if self.side_vectors:
            tensors["side_vectors"] = torch.from_numpy(self.side_vectors.matrix).half()
            words["side_words"] = self.side_vectors.words
        # save_file would leave it readable by its owner alone.
        (folder / "model.safetensors").write_bytes(save(tensors))
        (folder / "vocabulary.json").write_text(json.dumps(words), encoding="utf-8")
        settings = {
            "format_version": FORMAT_VERSION,
            "task": asdict(self.task),
            "recipe": asdict(self.recipe),
            "training": self.training,
        }
        (folder / "model.json").write_text(json.dumps(settings, indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, device: str = "cpu") -> "LanguageModel":
        if not (folder / "model.json").exists():
            raise InputError(f"{folder} holds no model. `rpg path MODEL` prints a model's folder.")
        try:
            model = cls._read(folder)
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
            raise RpgError(
                f"The model in {folder} is damaged ({str(error).splitlines()[0]}). "
                "Delete that folder and run `rpg train` again."
            ) from error
        model.network.to(choose_device(device))
        return model

    @classmethod
    def _read(cls, folder: Path) -> "LanguageModel":
        settings = json.loads((folder / "model.json").read_bytes())
        require_known_format(settings["format_version"], FORMAT_VERSION, folder)
        words = json.loads((folder / "vocabulary.json").read_bytes())
        tensors = load_file(folder / "model.safetensors")
        vectors = None
        if "side_vectors" in tensors:
            matrix = tensors.pop("side_vectors").float().numpy()
            vectors = WordVectors(words["side_words"], matrix, [False] * len(matrix))
        task, recipe = Task(**settings["task"]), Recipe(**settings["recipe"])
        vocabulary = Vocabulary(words["words"], words["counts"])
        model = cls(task, recipe, vocabulary, vectors, settings["training"])
        model.network.load_state_dict(tensors)
        return model


@dataclass(frozen=True)
class Scorer:
    """Scores fixed passages with a network's present weights."""

    network: Network
    stream: Stream
    owners: list[Passage | None]
    passages: Sequence[Passage]

    @torch.no_grad()
    def log_probs(self, lanes: int = 0, *, rough: bool = False) -> list[Floats]:
        """Each passage's natural log-probabilities, one a token, from the exact softmax.

        `rough` allows bfloat16, which is enough for ranking and several times faster.
        """
        stream = self.stream
        if not stream.tokens:
            return [np.empty(0, np.float32) for _ in self.passages]
        plan = stream.packed(lanes or (32 if stream.device.type == "cpu" else 256))
        # Padding lands in a spare last place.
        found = torch.zeros(stream.tokens + 1, device=stream.device)
        with mixed_precision(stream.device) if rough else full_precision():
            state = self.network.blank_state(plan.shape[1])
            for windows in plan:
                batch = stream.batch(windows)
                wanted = batch.real & (batch.roles == TARGET)
                prediction = self.network(batch, state)
                values = exact_log_probs(self.network, prediction, batch.targets, wanted)
                found[torch.where(wanted, batch.places, stream.tokens)] = values
        pieces = np.split(found[:-1].cpu().numpy(), stream.turn_ends[:-1])
        by_passage = dict(zip(self.owners, pieces, strict=True))
        return [by_passage[passage] for passage in self.passages]


def perplexity(log_probs: Sequence[Floats]) -> float:
    with np.errstate(over="ignore"):
        return float(np.exp(-np.concatenate(log_probs).mean(dtype=np.float64)))
