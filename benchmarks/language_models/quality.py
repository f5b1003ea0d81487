"""python -m benchmarks.language_models.quality RELEASE VECTORS PART... [--device D] [--keep FOLDER]

How good the models are, on dev and test. Times are CPU seconds. The parts:
  peers     `best` and `paper` action-lm beside a fine-tuned transformer (the extra `compare`)
  parts     what pretraining, vectors, copying and side information each add to `best`
  controls  the paper's two LMS models against themselves without side information
"""

import argparse
import json
import time
from dataclasses import asdict, dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from modeling.lm.data.texts import Texts
from modeling.lm.data.vocabulary import PretrainedVectors
from modeling.lm.devices import choose_device
from modeling.lm.evaluation.gain import Comparison, measure_gain
from modeling.lm.evaluation.perplexity import Evaluation
from modeling.lm.model import LanguageModel
from modeling.lm.recipes import MODELS, Recipe, Task, best_recipe, paper_recipe
from modeling.lm.scoring import perplexity
from modeling.lm.training.options import TrainingOptions
from modeling.lm.training.trainer import train

SEEDS = range(3)


@dataclass
class Study:
    texts: Texts
    vectors: PretrainedVectors
    device: str
    folder: Path  # keeps what is trained, so that a study can be stopped and taken up again

    def trained(
        self, task: Task, recipe: Recipe, seed: int = 0, *, with_vectors: bool = True
    ) -> LanguageModel:
        key = json.dumps(
            [self.texts.release.name, asdict(task), asdict(recipe), seed, with_vectors]
        )
        folder = self.folder / sha256(key.encode()).hexdigest()[:16]
        if not (folder / "model.json").exists():
            none = PretrainedVectors([], self.vectors.matrix[:0], [])
            start, options = time.process_time(), TrainingOptions(seed, self.device)
            model = train(task, recipe, self.texts, self.vectors if with_vectors else none, options)
            model.training["cpu_seconds"] = time.process_time() - start
            folder.mkdir(parents=True, exist_ok=True)
            model.save(folder)
        return LanguageModel.load(folder, self.device)

    def row(self, label: str, model: LanguageModel) -> None:
        evaluation, start = Evaluation(self.texts), time.process_time()
        dev, test = (perplexity(evaluation.log_probs(model, split)) for split in ("dev", "test"))
        _print_row(label, dev, test, model.training["cpu_seconds"], time.process_time() - start)

    def peers(self) -> None:
        from benchmarks.language_models.transformer import PRETRAINED, Transformer

        task = MODELS["action-lm"]
        self.row("paper", self.trained(task, paper_recipe("action-lm")))
        self.row("best", self.trained(task, best_recipe(self.texts.training_tokens)))
        folder = self.folder / f"transformer-{self.texts.release.name}"
        if not (folder / "seconds.txt").exists():
            transformer, start = (
                Transformer(self.texts, PRETRAINED, self.device),
                time.process_time(),
            )
            transformer.fine_tune()
            transformer.network.save_pretrained(folder)
            (folder / "seconds.txt").write_text(str(time.process_time() - start))
        transformer, start = Transformer(self.texts, folder, self.device), time.process_time()
        dev, test = (transformer.perplexity(split) for split in ("dev", "test"))
        training = float((folder / "seconds.txt").read_text())
        _print_row(PRETRAINED, dev, test, training, time.process_time() - start)

    def parts(self) -> None:
        """A narrower network, and one pass of pretraining, so that five trainings are quick."""
        whole = replace(
            best_recipe(self.texts.training_tokens),
            layers=1,
            hidden=128,
            embedding=96,
            memory=192,
            h=120,
            samples=256,
            pretraining_epochs=1,
            epochs=2,
        )
        task = MODELS["action-lms"]
        self.row("whole", self.trained(task, whole))
        # With nothing else to learn from, it gains from more passes over the filtered text.
        self.row(
            "no pretraining", self.trained(task, replace(whole, pretraining_epochs=0, epochs=6))
        )
        self.row("no vectors", self.trained(task, whole, with_vectors=False))
        self.row("no copying", self.trained(task, replace(whole, copying=False)))
        self.row("no side information", self.trained(MODELS["action-lm"], whole))

    def controls(self) -> None:
        for name in ("action-lms", "char-lms"):
            task, recipe = MODELS[name], paper_recipe(name)
            plain = replace(task, conditioned=False), replace(recipe, features=0)
            pairs = [(self.trained(task, recipe, s), self.trained(*plain, s)) for s in SEEDS]
            evaluation = Evaluation(self.texts)
            for seed, pair in zip(SEEDS, pairs, strict=True):
                for label, model in zip((name, "its control"), pair, strict=True):
                    self.row(f"{label}, seed {seed}", model)
            gain = measure_gain(
                Comparison([a for a, _ in pairs], [b for _, b in pairs], "control"),
                evaluation.passages(task.text, "test"),
                self.texts.sides(task.text),
                partial(evaluation.log_probs, split="test"),
            )
            print(f"{name}: {gain}", flush=True)


def _print_row(label: str, *figures: float | None) -> None:
    cells = ("" if figure is None else f"{figure:.1f}" for figure in figures)
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("parts", nargs="+", choices=["peers", "parts", "controls"])
    parser.add_argument("--device", default="auto")
    parser.add_argument("--keep", type=Path, help="a folder for the models, which are then reused")
    options = parser.parse_args()
    texts, vectors = Texts(options.release.resolve()), PretrainedVectors.read(options.vectors)
    with TemporaryDirectory() as scratch:
        device = str(choose_device(options.device))
        study = Study(texts, vectors, device, options.keep or Path(scratch))
        print("| Model | Dev | Test | Training | Scoring both |\n|---|---|---|---|---|")
        for part in options.parts:
            getattr(study, part)()


if __name__ == "__main__":
    main()
