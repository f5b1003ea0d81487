"""The paper's table, its baselines, and a fair test of what side information gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from modeling.lm.data.texts import Codes, Floats, Passage, Texts, first_words, grouped
from modeling.lm.data.vocabulary import UNK, Vocabulary
from modeling.lm.evaluation.ngrams import kneser_ney_log_probs
from modeling.lm.matching.matcher import Matcher
from modeling.lm.matching.pairing import Matching, matching_figures
from modeling.lm.model import LanguageModel, perplexity
from modeling.lm.recipes import SCORED_WORDS, SPLITS, Text

TRAIN_SAMPLE_TOKENS = 30_000
RESAMPLES = 2_000
MIN_RESAMPLED_STORIES = 5  # fewer give an interval that is far too narrow


@dataclass(frozen=True)
class Comparison:
    """One network trained with and without side information, once for each seed."""

    conditioned: Sequence[LanguageModel]
    controls: Sequence[LanguageModel]


class Evaluation:
    """Scores models on one release, each passage once."""

    def __init__(self, texts: Texts, report: Callable[[str], None] = lambda _: None) -> None:
        self._texts, self._report = texts, report
        self._scored: dict[tuple[int, str], list[Floats]] = {}

    def figures(
        self,
        models: Mapping[str, LanguageModel],
        comparisons: Mapping[Text, Comparison],
        matcher: Matcher,
    ) -> dict[str, Any]:
        table = {}
        for name, model in models.items():
            self._report(f"scoring {name}")
            table[name] = {split: _perplexity(self.log_probs(model, split)) for split in SPLITS}
        vocabularies = {model.task.text: model.vocabulary for model in models.values()}
        figures = {
            "perplexity": table,
            "baselines": {text: self._baselines(text, v) for text, v in vocabularies.items()},
            "unk_rate": {text: self._unk_rates(text, v) for text, v in vocabularies.items()},
            "side_gain": {text: self._gain(text, pair) for text, pair in comparisons.items()},
            "curves": {name: model.training["curve"] for name, model in models.items()},
        }
        self._report("matching sheets with actions")
        matching = Matching(models["action-lms"], models["char-lms"], matcher)
        return figures | {"matching": matching_figures(matching, self._texts, "test")}

    def passages(self, text: Text, split: str) -> list[Passage]:
        """A whole split, but for training: a fixed sample of its stories is enough there."""
        passages = self._texts.split(text, split)
        if split != "train":
            return passages
        stories = list(grouped(passages, lambda p: p.story_id).values())
        sample: list[Passage] = []
        tokens = 0
        for story in np.random.default_rng(0).permutation(len(stories)):
            if tokens < TRAIN_SAMPLE_TOKENS:
                sample += stories[story]
                tokens += sum(len(passage.codes) for passage in stories[story])
        return sample

    def log_probs(self, model: LanguageModel, split: str) -> list[Floats]:
        if (id(model), split) not in self._scored:
            text, texts = model.task.text, self._texts
            scorer = model.scorer(self.passages(text, split), texts.sides(text), texts.lexicon)
            self._scored[id(model), split] = scorer.log_probs()
        return self._scored[id(model), split]

    def write_log_probs(self, models: Mapping[str, LanguageModel], path: Path) -> None:
        """One row for each model and scored token."""
        tables = [
            self._token_table(name, model, split)
            for name, model in models.items()
            for split in SPLITS
            if self.passages(model.task.text, split)
        ]
        pq.write_table(pa.concat_tables(tables), path, compression="zstd")

    def _token_table(self, name: str, model: LanguageModel, split: str) -> pa.Table:
        passages = self.passages(model.task.text, split)
        ids = self._ids(model.task.text, model.vocabulary, passages)
        owners = np.repeat(np.arange(len(ids)), [len(tokens) for tokens in ids])
        keys = ("story_id", "post_id", "character_id")
        return pa.table(
            {
                "model": pa.repeat(name, len(owners)),
                "split": pa.repeat(split, len(owners)),
                **{k: pa.array([getattr(p, k) for p in passages]).take(owners) for k in keys},
                "index": np.concatenate([np.arange(len(t), dtype=np.int32) for t in ids]),
                "token": pa.array(model.vocabulary.words).take(np.concatenate(ids)),
                "log_prob": np.concatenate(self.log_probs(model, split)),
            }
        )

    def _ids(self, text: Text, vocabulary: Vocabulary, passages: list[Passage]) -> list[Codes]:
        ids = vocabulary.ids(self._texts.lexicon)
        return [ids[first_words(passage.codes, SCORED_WORDS[text])] for passage in passages]

    def _baselines(self, text: Text, vocabulary: Vocabulary) -> dict[str, Any]:
        train, dev, test = (self._ids(text, vocabulary, self._texts.split(text, s)) for s in SPLITS)
        unigram = vocabulary.unigram_log_probs()
        found = {
            "unigram": [unigram[tokens] for tokens in dev + test],
            "kneser_ney": kneser_ney_log_probs(train, dev + test, len(vocabulary)),
        }
        return {
            name: {"dev": _perplexity(scores[: len(dev)]), "test": _perplexity(scores[len(dev) :])}
            for name, scores in found.items()
        }

    def _unk_rates(self, text: Text, vocabulary: Vocabulary) -> dict[str, float | None]:
        ids = {s: self._ids(text, vocabulary, self._texts.split(text, s)) for s in SPLITS}
        return {s: float(np.mean(np.concatenate(i) == UNK)) if i else None for s, i in ids.items()}

    def _gain(self, text: Text, comparison: Comparison) -> dict[str, Any] | None:
        passages = self.passages(text, "test")
        if not passages:
            return None
        stories = np.unique([p.story_id for p in passages], return_inverse=True)[1]

        def by_story(models: Sequence[LanguageModel]) -> NDArray[np.float64]:
            sums = ([v.sum(dtype=np.float64) for v in self.log_probs(m, "test")] for m in models)
            return np.array([np.bincount(stories, each) for each in sums])

        lengths = [len(values) for values in self.log_probs(comparison.controls[0], "test")]
        tokens = np.bincount(stories, lengths)
        gain = side_gain(by_story(comparison.conditioned), by_story(comparison.controls), tokens)
        # A limit on time can stop the two at different steps, which tilts the comparison.
        return gain | {
            "steps": comparison.conditioned[0].training["steps"],
            "control_steps": comparison.controls[0].training["steps"],
        }


def side_gain(
    conditioned: NDArray[np.float64], controls: NDArray[np.float64], tokens: NDArray[Any]
) -> dict[str, Any]:
    """The share by which perplexity falls, given log-probabilities summed as [seeds, stories].

    The 95% interval resamples stories, the same for both sides, and each side's seeds.
    """
    random = np.random.default_rng(0)

    def redrawn(count: int) -> NDArray[np.int64]:
        return random.multinomial(count, np.full(count, 1 / count), RESAMPLES)

    stories = redrawn(len(tokens))
    with_side, without = (redrawn(len(s)) @ s / len(s) for s in (conditioned, controls))
    gains = -np.expm1(((without - with_side) * stories).sum(1) / (stories @ tokens))
    enough = len(tokens) >= MIN_RESAMPLED_STORIES
    low, high = np.quantile(gains, [0.025, 0.975]).tolist() if enough else (None, None)
    own, control = (float(np.exp(-s.mean(0).sum() / tokens.sum())) for s in (conditioned, controls))
    return {
        "gain": 1 - own / control,
        "low": low,
        "high": high,
        "conditioned": own,
        "control": control,
        "seeds": len(conditioned),
        "control_seeds": len(controls),
        "stories": len(tokens),
    }


def _perplexity(log_probs: Sequence[Floats]) -> float | None:
    return perplexity(log_probs) if log_probs else None
