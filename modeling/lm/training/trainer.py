"""The training loop: pretraining, training, early stopping or annealing, and checkpoints."""

import math
import platform
import time
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np
import torch

from modeling.lm.data.batches import Stream
from modeling.lm.data.documents import pretraining_documents, training_documents
from modeling.lm.data.texts import Passage, Texts
from modeling.lm.data.vocabulary import PretrainedVectors, Vocabulary
from modeling.lm.devices import choose_device, reserved, threads_for
from modeling.lm.model import LanguageModel
from modeling.lm.networks.base import centred
from modeling.lm.recipes import Recipe, Task
from modeling.lm.scoring import perplexity
from modeling.lm.training.checkpoint import Checkpoint
from modeling.lm.training.options import REPORT_SECONDS, DivergedError, TrainingOptions
from modeling.lm.training.schedule import TrainingProgress, batch_size_for
from modeling.lm.training.updates import Updater

CURVE_POINTS = 10
CLOCK_STEPS = 10
NARROWING = 0.8  # of its text, each pass of pretraining leaves this share to the next
MIN_PASS_SHARE = 0.1
MIN_DEV_TOKENS = 50
TRAINING_TEXTS_CHECKED = 50


class Trainer:
    def __init__(
        self,
        task: Task,
        recipe: Recipe,
        texts: Texts,
        vectors: PretrainedVectors,
        options: TrainingOptions,
    ) -> None:
        self.recipe, self.options = recipe, options
        self.model = model = _untrained(task, recipe, texts, vectors, options)
        self.stream = model.stream(
            training_documents(task, recipe, texts), texts.lexicon, recipe.window
        )
        self.batch_size = batch_size_for(recipe, self.stream, options.minutes)
        self._main_steps = math.ceil(recipe.epochs * self.stream.steps(self.batch_size))
        self._passes = self._pretraining_passes(texts)
        wanted = self._main_steps + sum(stream.steps(self.batch_size) for stream in self._passes)
        self.planned_steps = min(wanted, max(recipe.steps, self._main_steps))
        self.progress = TrainingProgress(self.planned_steps)
        self.checked_split, checked = self._checked_passages(texts)
        self._checked = model.scorer(checked, texts.sides(task.text), texts.lexicon)
        unigram = model.vocabulary.unigram_log_probs()
        scored = model.vocabulary.scored_ids(checked, task.text, texts.lexicon)
        self.unigram_perplexity = perplexity([unigram[ids] for ids in scored])
        self.updater = Updater(model, self.batch_size, options)
        self._best = [weight.detach().clone() for weight in model.network.parameters()]
        self._epoch: tuple[Stream, int, torch.Tensor] | None = None
        self._checkpoint = None
        if options.checkpoint:
            identity = repr(
                (task, recipe, options.seed, model.device.type, self.batch_size, self.stream.tokens)
            )
            tensors = [*self.updater.tensors, *self._best]
            self._checkpoint = Checkpoint(options.checkpoint, identity, tensors)
            if restored := self._checkpoint.restore():
                self.progress = restored
                options.report(f"resuming at step {restored.step:,}")
        self._origin = time.monotonic() - self.progress.seconds
        self._saved_at = self.progress.seconds
        self._timed_from: tuple[int, float] | None = None

    def _checked_passages(self, texts: Texts) -> tuple[str, list[Passage]]:
        """What judges the weights: dev, or training texts where dev has next to none."""
        dev = texts.split(self.model.task.text, "dev")
        if sum(len(passage.codes) for passage in dev) >= MIN_DEV_TOKENS:
            return "dev", dev
        return "train", texts.split(self.model.task.text, "train")[:TRAINING_TEXTS_CHECKED]

    @property
    def finished(self) -> bool:
        progress = self.progress
        return progress.step >= progress.steps or 0 < self.recipe.patience <= progress.setbacks

    def advance(self) -> None:
        """Make one update, and whatever evaluation or checkpoint is then due."""
        progress, recipe = self.progress, self.recipe
        stream, epoch, row = self._place()
        if not self._epoch or self._epoch[:2] != (stream, epoch):
            self._epoch = (
                stream,
                epoch,
                stream.shuffled(self.batch_size, [self.options.seed, epoch]),
            )
        if row == 0:
            self.updater.reset_state()
        if recipe.patience:
            dropout_rate, lr_scale = recipe.dropout, progress.plateau_lr_scale
        else:  # dropout only slows down a first reading
            dropout_rate, lr_scale = recipe.dropout if epoch else 0, progress.annealed_lr_scale
        self.updater.update(stream, self._epoch[2][row], dropout_rate, lr_scale)
        progress.step += 1
        progress.seconds = time.monotonic() - self._origin
        if self.options.minutes:
            self._fit_to_time(self.options.minutes * 60)
        if self._evaluation_is_due(epoch_ended=row + 1 == stream.steps(self.batch_size)):
            self.evaluate()
        if (
            self._checkpoint
            and progress.seconds >= self._saved_at + self.options.checkpoint_seconds
        ):
            self._checkpoint.save(progress)
            self._saved_at = progress.seconds

    def evaluate(self) -> None:
        progress = self.progress
        loss, tokens = self.updater.totals.tolist()
        self.updater.totals.zero_()
        found = perplexity(self._checked.log_probs()) or math.inf
        if not math.isfinite(loss) or not found < 10 * len(self.model.vocabulary):
            if self.options.checkpoint:
                self.options.checkpoint.unlink(missing_ok=True)
            raise DivergedError(
                f"Training diverged by step {progress.step} (perplexity {found:.3g}). "
                "Lower the learning rate, or try another seed."
            )
        progress.tokens += round(tokens)
        progress.seconds = time.monotonic() - self._origin
        progress.curve.append(
            {
                "step": progress.step,
                "tokens": progress.tokens,
                "seconds": round(progress.seconds, 2),
                "train_loss": loss / max(tokens, 1),
                "dev_perplexity": found if self.checked_split == "dev" else None,
            }
        )
        if progress.note(found):
            _copy(list(self.model.network.parameters()), into=self._best)

    def result(self) -> LanguageModel:
        """The model with the weights that did best on dev, and the record of its training."""
        progress = self.progress
        _copy(self._best, into=list(self.model.network.parameters()))
        device = self.model.device
        self.model.training = {
            "seed": self.options.seed,
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
            "parameters": sum(weight.numel() for weight in self._best),
            "batch_size": self.batch_size,
            "planned_steps": self.planned_steps,
            "steps": progress.step,
            "pretraining_steps": progress.pretraining_steps or 0,
            "kept_step": progress.best_step,
            "cut_short": progress.steps <= progress.step < self.planned_steps,
            "tokens": progress.tokens,
            "seconds": round(progress.seconds, 1),
            "checked_split": self.checked_split,
            "dev_perplexity": None,
            "unigram_dev_perplexity": None,
            f"{self.checked_split}_perplexity": progress.best_perplexity,
            f"unigram_{self.checked_split}_perplexity": self.unigram_perplexity,
            "libraries": {
                "python": platform.python_version(),
                **{name: version(name) for name in ("torch", "numpy", "pyarrow", "safetensors")},
            },
            "curve": progress.curve,
        }
        return self.model

    def _pretraining_passes(self, texts: Texts) -> list[Stream]:
        """Each pass keeps less of the unfiltered text, and none more than there are steps for."""
        recipe = self.recipe
        passes: list[Stream] = []
        room = recipe.steps - self._main_steps
        if not recipe.pretraining_epochs or room <= 0:
            return passes
        tokens = sum(len(p.codes) for text in texts.unfiltered.values() for p in text)
        for number in range(math.ceil(recipe.pretraining_epochs)):
            share = min(NARROWING**number, room * self.batch_size * recipe.window / max(tokens, 1))
            if share < MIN_PASS_SHARE and passes:
                break
            documents = pretraining_documents(self.model.task, texts, share)
            passes.append(self.model.stream(documents, texts.lexicon, recipe.window))
            room -= passes[-1].steps(self.batch_size)
        return passes

    def _place(self) -> tuple[Stream, int, int]:
        """The text that the next step reads, the passes made before, and the step in this pass."""
        progress = self.progress
        if progress.pretraining_steps is None and (
            progress.steps - progress.step <= self._main_steps
        ):
            progress.pretraining_steps = progress.step
        if progress.pretraining_steps is None:
            row = progress.step
            for epoch, stream in enumerate(self._passes):
                if row < stream.steps(self.batch_size):
                    return stream, epoch, row
                row -= stream.steps(self.batch_size)
        pretrained = progress.pretraining_steps or 0
        epoch, row = divmod(progress.step - pretrained, self.stream.steps(self.batch_size))
        return self.stream, epoch + (len(self._passes) if pretrained else 0), row

    def _fit_to_time(self, seconds: float) -> None:
        """Shorten the plan to what the time allows, so that a cut run still anneals."""
        progress = self.progress
        if progress.seconds >= seconds:
            progress.steps = progress.step
        elif progress.step % CLOCK_STEPS == 0:
            self.updater.totals.tolist()  # the clock must not run ahead of a GPU
            now = time.monotonic() - self._origin
            if self._timed_from is None:  # the first steps are slow, and would mislead
                self._timed_from = progress.step, now
                return
            rate = (progress.step - self._timed_from[0]) / (now - self._timed_from[1])
            left = max(0, int(0.98 * (seconds - now) * rate))
            progress.steps = min(self.planned_steps, progress.step + left)
            if progress.pretraining_steps is not None:
                progress.steps = min(progress.steps, progress.pretraining_steps + self._main_steps)

    def _evaluation_is_due(self, *, epoch_ended: bool) -> bool:
        progress = self.progress
        if progress.step >= progress.steps or self.recipe.patience:
            return epoch_ended or progress.step >= progress.steps
        last = progress.curve[-1]["step"] if progress.curve else 0
        # Often enough to draw a curve, and never so often that scoring slows training.
        cheap = 10 * self._checked.stream.tokens / (self.batch_size * self.recipe.window)
        return progress.step - last >= max(progress.steps / CURVE_POINTS, cheap)


def train(
    task: Task, recipe: Recipe, texts: Texts, vectors: PretrainedVectors, options: TrainingOptions
) -> LanguageModel:
    """Train one model, resuming from `options.checkpoint` if it is there."""
    with reserved(options.device) as device, threads_for(recipe.hidden + recipe.features):
        trainer = Trainer(task, recipe, texts, vectors, replace(options, device=device))
        reported = time.monotonic()
        while not trainer.finished:
            trainer.advance()
            if time.monotonic() >= reported + REPORT_SECONDS:
                reported = time.monotonic()
                options.report(trainer.progress.describe(trainer.checked_split))
        return trainer.result()


def _untrained(
    task: Task, recipe: Recipe, texts: Texts, vectors: PretrainedVectors, options: TrainingOptions
) -> LanguageModel:
    device = choose_device(options.device)
    side_vectors = None
    if task.conditioned and (recipe.features or recipe.side_mean):
        side_vectors = vectors.content_words()
        if side_vectors.words:
            side_vectors.matrix[:] = centred(side_vectors.matrix).numpy()
        # Rounded as the model's folder will keep them.
        side_vectors.matrix[:] = side_vectors.matrix.astype(np.float16)
    model = LanguageModel(task, recipe, Vocabulary.of(texts, task.text), side_vectors)
    model.network.initialise(model.vocabulary, vectors, torch.Generator().manual_seed(options.seed))
    model.network.to(device)
    return model


@torch.no_grad()
def _copy(tensors: list[Any], *, into: list[Any]) -> None:
    for source, target in zip(tensors, into, strict=True):
        target.copy_(source)
