"""python -m benchmarks.language_models RELEASE VECTORS [--device D] [--only PART ...]

RELEASE and VECTORS are the folders that `rpg path corpus` and `rpg path word-vectors` print.
On a CPU, times are CPU seconds on one thread; on a GPU, wall seconds.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.language_models.agreement import gaps
from benchmarks.language_models.paper_size import write_stand_in
from benchmarks.language_models.textbook import Textbook
from modeling.lm.data.texts import Texts
from modeling.lm.data.vocabulary import PretrainedVectors
from modeling.lm.devices import choose_device
from modeling.lm.recipes import (
    LARGE_CORPUS_TOKENS,
    MODELS,
    SMALL_CORPUS_TOKENS,
    Recipe,
    best_recipe,
    paper_recipe,
)
from modeling.lm.training.options import TrainingOptions
from modeling.lm.training.trainer import Trainer, train


@dataclass
class Bench:
    texts: Texts
    vectors: PretrainedVectors
    device: str

    def now(self) -> float:
        if self.device == "cpu":
            return time.process_time()
        torch.accelerator.synchronize()
        return time.perf_counter()

    def recipes(self, name: str) -> dict[str, Recipe]:
        return {"paper": paper_recipe(name), "best": best_recipe(self.texts.training_tokens)}

    def seconds_a_step(self, step: Callable[[int], None], steps: int) -> float:
        """The median of three rounds, after one to warm up."""
        marks = []
        for done in range(0, 4 * steps, steps):
            for number in range(done, done + steps):
                step(number)
            marks.append(self.now())
        return float(np.median(np.diff(marks))) / steps

    def rates(self, name: str, recipe: Recipe) -> tuple[float, float]:
        """Training tokens a second, ours and the textbook's, on the same batches."""
        recipe = replace(recipe, steps=0)  # no room for pretraining, whose steps cost the same
        trainer = Trainer(
            MODELS[name], recipe, self.texts, self.vectors, TrainingOptions(device=self.device)
        )
        stream = trainer.stream
        plan = stream.shuffled(trainer.batch_size, [0])
        steps = 2 if self.device == "cpu" else 30
        ours = self.seconds_a_step(
            lambda n: trainer.updater.update(stream, plan[n % len(plan)], recipe.dropout, 0.1),
            3 * steps,
        )
        textbook = Textbook(trainer.model, trainer.batch_size)
        batches = [stream.batch(windows) for windows in plan[:steps]]
        theirs = self.seconds_a_step(lambda n: textbook.update(batches[n % len(batches)]), steps)
        tokens = stream.tokens / len(plan)
        return tokens / ours, tokens / theirs

    def speed(self) -> None:
        print("| Model | Recipe | Tokens a second | Textbook | Ratio |\n|---|---|---|---|---|")
        for name in MODELS:
            for label, recipe in self.recipes(name).items():
                if label == "paper" or name == "action-lms":
                    ours, theirs = self.rates(name, recipe)
                    print(
                        f"| {name} | {label} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.1f} |"
                    )

    def agreement(self) -> None:
        """Every network that `rpg train` can build, for both kinds of text."""
        sizes = {"small": 0, "medium": SMALL_CORPUS_TOKENS, "large": LARGE_CORPUS_TOKENS}
        failed = False
        for name, task in MODELS.items():
            recipes = {f"best, {size}": best_recipe(tokens) for size, tokens in sizes.items()}
            for label, recipe in ({"paper": paper_recipe(name)} | recipes).items():
                found = gaps(task, recipe, self.texts, self.vectors, self.device)
                failed |= not found.are_rounding
                print(f"{name}, {label}: {found}")
        if failed:
            raise SystemExit(f"{self.device} and the CPU disagree.")

    def paper_size(self) -> None:
        """All four `paper` models for all their epochs, with reading and dev scoring."""
        with tempfile.TemporaryDirectory() as folder:
            vectors, options = write_stand_in(Path(folder)), TrainingOptions(device=self.device)
            start = self.now()
            for name, task in MODELS.items():
                recipe = replace(paper_recipe(name), patience=1_000)
                record = train(task, recipe, Texts(Path(folder)), vectors, options).training
                print(f"{name}: {record['tokens']:,} tokens in {record['seconds']:.0f} s")
            print(f"All four: {self.now() - start:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--only", nargs="*", choices=["agreement", "speed", "paper_size"])
    options = parser.parse_args()
    device = choose_device(options.device)
    if device.type == "cpu":
        torch.set_num_threads(1)
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    print(f"PyTorch {torch.__version__} on {name}")
    texts, vectors = Texts(options.release), PretrainedVectors.read(options.vectors)
    bench = Bench(texts, vectors, str(device))
    usual = ["speed"] if device.type == "cpu" else ["agreement", "speed", "paper_size"]
    for part in usual if options.only is None else options.only:
        getattr(bench, part)()


if __name__ == "__main__":
    main()
