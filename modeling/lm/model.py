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
from modeling.lm.data.documents import Document, lay_out
from modeling.lm.data.texts import Codes, Floats, Lexicon, Passage, Sentences
from modeling.lm.data.vocabulary import PretrainedVectors, Vocabulary
from modeling.lm.devices import choose_device
from modeling.lm.generation import Sampling, continue_tokens, split_words
from modeling.lm.networks.base import Network
from modeling.lm.networks.best import PointerNetwork
from modeling.lm.networks.paper import PaperNetwork
from modeling.lm.recipes import SCORED_WORDS, Recipe, Task
from modeling.lm.scoring import PassageScorer, TextScore
from modeling.lm.stored import FORMAT_VERSION, migrated_weights
from warehouse.artifacts import require_known_format
from warehouse.errors import InputError, RpgError

_PAPER_SCORING_WINDOW = 128  # that network's scores do not depend on the window


def _sentences(text: str | Sentences) -> Sentences:
    return split_words(text) if isinstance(text, str) else text


@dataclass
class LanguageModel:
    task: Task
    recipe: Recipe
    vocabulary: Vocabulary
    side_vectors: PretrainedVectors | None  # what is averaged as side information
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
        self, prime: str | Sentences = "ENT", context: str | Sentences = "", **options: Any
    ) -> str:
        """The prime and its `continuation`, which takes the `options`.

        Strings are words separated by spaces; `context` is the character's other text.
        """
        opening = [word for sentence in _sentences(prime) for word in (*sentence, "<eos>")][:-1]
        text = " ".join([*opening, *self.continuation(prime, context, **options)])
        return text.removesuffix("<eos>").strip().replace(" <eos>", ".")

    def continuation(
        self,
        prime: str | Sentences,
        context: str | Sentences = "",
        *,
        max_tokens: int | None = None,
        temperature: float | None = None,
        top_p: float | None = None,
        seed: int = 0,
        sentences: int = 1,
    ) -> list[str]:
        """The tokens after the prime, chosen greedily unless `temperature` or `top_p` is given."""
        sampling = Sampling.with_defaults(max_tokens, sentences, temperature, top_p, seed)
        opening, side = _sentences(prime), self._side(context)
        lexicon = Lexicon()
        lexicon.encode([self.vocabulary.words])  # so that a token's id is its code
        sides = {"": lexicon.encode(side)}
        codes = lexicon.encode(opening)[:-1].tolist()
        ids, side_means = self.vocabulary.ids(lexicon), None

        def stream_of(tokens: list[int]) -> Stream:
            nonlocal side_means
            passage = Passage("", "", "", "", np.array(tokens, np.int32))
            documents = lay_out(self.task, self.recipe, [passage], sides, len(tokens))
            if side_means is None:
                side_means = self._side_means(documents, lexicon)
            return Stream(documents, ids, side_means, self.recipe.window, self.device)

        as_in_paper = self.recipe.network == "paper"
        tokens = continue_tokens(self.network, stream_of, codes, sampling, may_repeat=as_in_paper)
        return [self.vocabulary.words[token] for token in tokens]

    def score(self, text: str | Sentences, context: str | Sentences = "") -> TextScore:
        """How likely each token of a text is, however long it is. Strings are as in `generate`."""
        lexicon = Lexicon()
        codes, side = lexicon.encode(_sentences(text)), lexicon.encode(self._side(context))
        if not len(codes):
            raise InputError("The text holds no words to score.")
        scorer = self.scorer([Passage("", "", "", "", codes)], {"": side}, lexicon, len(codes))
        tokens = [self.vocabulary.words[token] for token in self.vocabulary.ids(lexicon)[codes]]
        return TextScore(tokens, scorer.log_probs()[0])

    def _side(self, context: str | Sentences) -> Sentences:
        side = _sentences(context)
        if side and not self.task.conditioned:
            raise InputError(
                f"This model reads no context. Use {self.task.text}-lms, or give none."
            )
        return side

    def stream(self, documents: Sequence[Document], lexicon: Lexicon, window: int) -> Stream:
        ids, side_means = self.vocabulary.ids(lexicon), self._side_means(documents, lexicon)
        return Stream(documents, ids, side_means, window, self.device)

    def _side_means(self, documents: Sequence[Document], lexicon: Lexicon) -> Floats | None:
        sides = [turn.side for document in documents for turn in document]
        return self.side_vectors.means(sides, lexicon) if self.side_vectors else None

    def scorer(
        self,
        passages: Sequence[Passage],
        sides: Mapping[str, Codes],
        lexicon: Lexicon,
        limit: int | None = None,
    ) -> PassageScorer:
        """Prepare the first `limit` words of each passage, by default the paper's g."""
        words = limit or SCORED_WORDS[self.task.text]
        documents = lay_out(self.task, self.recipe, passages, sides, words)
        window = _PAPER_SCORING_WINDOW if self.recipe.network == "paper" else self.recipe.window
        owners = [turn.passage for document in documents for turn in document]
        return PassageScorer(
            self.network, self.stream(documents, lexicon, window), owners, passages
        )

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
            vectors = PretrainedVectors(words["side_words"], matrix, [False] * len(matrix))
        task, recipe = Task(**settings["task"]), Recipe.from_stored(settings["recipe"])
        vocabulary = Vocabulary(words["words"], words["counts"])
        model = cls(task, recipe, vocabulary, vectors, settings["training"])
        model.network.load_state_dict(migrated_weights(tensors))
        return model
