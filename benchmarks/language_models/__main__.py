"""python -m benchmarks.language_models RELEASE VECTORS [--device D] [--only PART ...]

RELEASE and VECTORS are the folders that `rpg path corpus` and `rpg path word-vectors` print.
On a CPU, times are CPU seconds on one thread; on a GPU, wall seconds.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.language_models.paper_size import write_stand_in
from benchmarks.language_models.textbook import Textbook
from modeling.lm.data.documents import training_documents
from modeling.lm.data.texts import Texts
from modeling.lm.data.vocabulary import PretrainedVectors
from modeling.lm.devices import choose_device
from modeling.lm.model import LanguageModel
from modeling.lm.recipes import MODELS, Recipe, best_recipe, paper_recipe
from modeling.lm.scoring import perplexity
from modeling.lm.training.options import TrainingOptions
from modeling.lm.training.trainer import Trainer, train

SCORE_TOLERANCE = 1e-3
# The devices draw different random numbers. On one CPU, that alone moves so short a run by 7%.
LEARNING_TOLERANCE = 0.1


@dataclass
class Bench:
    texts: Texts
    vectors: PretrainedVectors
    device: str
    timed_epochs: int | None = None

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
        documents = training_documents(MODELS[name], recipe, self.texts)
        stream = trainer.model.stream(documents, self.texts.lexicon, recipe.window)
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
        """The same weights must score alike on both devices, and both must learn alike."""
        dev, sides = self.texts.split("action", "dev"), self.texts.sides("action")
        for label, recipe in self.recipes("action-lms").items():
            short = replace(recipe, epochs=0.2, pretraining_epochs=0)
            there, here = (
                train(
                    MODELS["action-lms"],
                    short,
                    self.texts,
                    self.vectors,
                    TrainingOptions(device=device),
                )
                for device in (self.device, "cpu")
            )
            with tempfile.TemporaryDirectory() as folder:
                there.save(Path(folder))
                copy = LanguageModel.load(Path(folder), "cpu")
            scores = [m.scorer(dev, sides, self.texts.lexicon).log_probs() for m in (there, copy)]
            gap = np.abs(np.concatenate(scores[0]) - np.concatenate(scores[1])).max()
            learnt, on_cpu = perplexity(scores[0]) or np.inf, here.training["dev_perplexity"]
            print(
                f"{label}: largest gap in a token's log-probability {gap:.1e}; dev perplexity "
                f"after {here.training['steps']} steps {learnt:.2f}, on the CPU {on_cpu:.2f}"
            )
            if not (gap < SCORE_TOLERANCE and abs(learnt / on_cpu - 1) < LEARNING_TOLERANCE):
                raise SystemExit(f"{self.device} and the CPU disagree.")

    def paper_size(self) -> None:
        """All four `paper` models for all their epochs, with reading and dev scoring."""
        with tempfile.TemporaryDirectory() as folder:
            vectors = write_stand_in(Path(folder))
            total = 0.0
            for name, task in MODELS.items():
                start, whole = self.now(), paper_recipe(name)
                recipe = replace(whole, patience=1_000, epochs=self.timed_epochs or whole.epochs)
                model = train(
                    task, recipe, Texts(Path(folder)), vectors, TrainingOptions(device=self.device)
                )
                first, *_, last = model.training["curve"]
                an_epoch = (last["seconds"] - first["seconds"]) / (recipe.epochs - 1)
                seconds = self.now() - start + an_epoch * (whole.epochs - recipe.epochs)
                total += seconds
                print(
                    f"{name}: {len(model.vocabulary):,} words, {first['tokens']:,} tokens an epoch "
                    f"in {an_epoch:.2f} s, {whole.epochs} epochs in {seconds:.0f} s"
                )
            print(f"All four{', projected' if self.timed_epochs else ''}: {total:.0f} s")

    def catch_up(self, paper_model: Path) -> None:
        """Time for `best` to reach the final dev perplexity of the paper's ACTION-LM."""
        record = json.loads((paper_model / "model.json").read_bytes())["training"]
        goal = record["dev_perplexity"]
        tokens = next(p["tokens"] for p in record["curve"] if p["step"] == record["kept_step"])
        projected = tokens / self.rates("action-lm", paper_recipe("action-lm"))[1]
        print(f"Textbook: {goal:.2f} after {tokens:,} tokens, a projected {projected:,.0f} s")
        for epochs in (0.3, 0.4, 0.5, 0.75, 1):
            recipe = replace(self.recipes("action-lm")["best"], epochs=epochs, pretraining_epochs=0)
            start = self.now()
            model = train(
                MODELS["action-lm"],
                recipe,
                self.texts,
                self.vectors,
                TrainingOptions(device=self.device),
            )
            seconds, reached = self.now() - start, model.training["dev_perplexity"]
            print(f"best, {epochs} epochs: {reached:.2f} in {seconds:.0f} s")
            if reached <= goal:
                print(f"Ratio: {projected / seconds:.0f}")
                return


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("vectors", type=Path)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--only", nargs="*", choices=["agreement", "speed", "paper_size"])
    parser.add_argument("--paper-model", type=Path, help="a paper ACTION-LM to catch up with")
    parser.add_argument(
        "--timed-epochs",
        type=int,
        choices=range(2, 15),
        help="at the paper's size, time so many epochs and project the rest",
    )
    options = parser.parse_args()
    device = choose_device(options.device)
    if device.type == "cpu":
        torch.set_num_threads(1)
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    print(f"PyTorch {torch.__version__} on {name}")
    texts, vectors = Texts(options.release), PretrainedVectors.read(options.vectors)
    bench = Bench(texts, vectors, str(device), options.timed_epochs)
    usual = ["speed"] if device.type == "cpu" else ["agreement", "speed", "paper_size"]
    for part in usual if options.only is None else options.only:
        getattr(bench, part)()
    if options.paper_model:
        bench.catch_up(options.paper_model)


if __name__ == "__main__":
    main()
