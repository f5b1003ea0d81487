"""The paper's table, beside its baselines, the gain from side information, and matching."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from modeling.lm.data.texts import Codes, Floats, Passage, Texts, grouped
from modeling.lm.data.vocabulary import UNK, Vocabulary
from modeling.lm.evaluation.gain import Comparison, measure_gain
from modeling.lm.evaluation.ngrams import kneser_ney_log_probs
from modeling.lm.evaluation.notes import NO_SHEET_MODELS, gain_note, matching_note, perplexity_note
from modeling.lm.matching.matcher import Matcher
from modeling.lm.matching.pairing import Matching, matching_figures
from modeling.lm.model import LanguageModel
from modeling.lm.recipes import SPLITS, Text
from modeling.lm.scoring import perplexity

TRAIN_SAMPLE_TOKENS = 30_000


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
        """`models` lacks the two of sheets where there were too few to train on."""
        table = {}
        for name, model in models.items():
            self._report(f"scoring {name}")
            table[name] = {split: perplexity(self.log_probs(model, split)) for split in SPLITS}
        figures: dict[str, Any] = {
            "perplexity": table,
            "curves": {name: model.training["curve"] for name, model in models.items()},
            **{key: {} for key in ("baselines", "unk_rate", "side_gain", "notes")},
        }
        notes = figures["notes"]
        for text, vocabulary in {m.task.text: m.vocabulary for m in models.values()}.items():
            ids = {s: self._ids(text, vocabulary, self._texts.split(text, s)) for s in SPLITS}
            figures["baselines"][text] = _baselines(vocabulary, ids)
            figures["unk_rate"][text] = unk_rates = {
                s: float(np.mean(np.concatenate(i) == UNK)) if i else None for s, i in ids.items()
            }
            tokens = {split: sum(map(len, ids[split])) for split in ("dev", "test")}
            notes[f"{text}_perplexity"] = perplexity_note(text, tokens, unk_rates["test"])
            gain, notes[f"{text}_gain"] = self._gain(text, comparisons[text], table)
            figures["side_gain"][text] = gain
        if "char-lms" not in models:
            notes["char_perplexity"] = NO_SHEET_MODELS
        self._report("matching sheets with actions")
        matching = Matching(models["action-lms"], models.get("char-lms"), matcher)
        figures["matching"] = matching_figures(matching, self._texts, "test")
        notes["matching"] = matching_note(figures["matching"])
        return figures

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
        return vocabulary.scored_ids(passages, text, self._texts.lexicon)

    def _gain(
        self, text: Text, comparison: Comparison, table: Mapping[str, Any]
    ) -> tuple[dict[str, Any] | None, str]:
        """The gain if it can be measured fairly, and what there is to say of it."""
        passages, informed = self.passages(text, "test"), self._texts.sides(text)
        unmeasured = f"The gain of {text}-lms from side information is not measured"
        if not any(passage.character_id in informed for passage in passages):
            return None, f"{unmeasured}: no test character has both a sheet and actions."
        equal = comparison.equal_runs()
        if not equal.controls:
            return None, (
                f"{unmeasured}: it and {comparison.control_name} are not equal runs, because "
                f"{comparison.why_unequal()}."
            )
        gain = measure_gain(equal, passages, informed, lambda model: self.log_probs(model, "test"))
        return gain, gain_note(text, gain, table)


def _baselines(vocabulary: Vocabulary, ids: Mapping[str, list[Codes]]) -> dict[str, Any]:
    held_out, dev = ids["dev"] + ids["test"], len(ids["dev"])
    unigram = vocabulary.unigram_log_probs()
    found = {
        "unigram": [unigram[tokens] for tokens in held_out],
        "kneser_ney": kneser_ney_log_probs(ids["train"], held_out, len(vocabulary)),
    }
    return {
        name: {"dev": perplexity(scores[:dev]), "test": perplexity(scores[dev:])}
        for name, scores in found.items()
    }
