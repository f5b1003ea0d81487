"""One training update, replayed from a CUDA graph on a GPU."""

import torch
from torch import Tensor

from modeling.lm.data.batches import Stream
from modeling.lm.devices import mixed_precision
from modeling.lm.model import LanguageModel
from modeling.lm.networks.noise import Draws, Dropout
from modeling.lm.networks.softmax import SampledSoftmax, exact_log_probs
from modeling.lm.training.optimiser import Optimiser
from modeling.lm.training.options import TrainingOptions

_WARM_UP_RUNS = 2


class Updater:
    """Owns every tensor that training changes. Nothing here waits for the device."""

    def __init__(self, model: LanguageModel, batch_size: int, options: TrainingOptions) -> None:
        self._mixed = options.mixed_precision
        self._network, recipe, device = model.network, model.recipe, model.device
        self._optimiser = Optimiser(
            model.network,
            recipe.learning_rate,
            decay=recipe.weight_decay,
            clip=recipe.clip,
            beta2=recipe.beta2,
        )
        self._sampler = None
        if 0 < recipe.samples < len(model.vocabulary):
            self._sampler = SampledSoftmax(model.vocabulary, recipe.samples, device)
        self._draws = Draws(options.seed, device)
        with mixed_precision(device, self._mixed):
            self._state = model.network.initial_state(batch_size)
        self._blank = [part.clone() for part in self._state.tensors]
        self._windows = torch.zeros(batch_size, dtype=torch.long, device=device)
        self.totals = torch.zeros(2, device=device)  # loss and tokens, summed until cleared
        self._graphs: dict[tuple[Stream, Dropout], torch.cuda.CUDAGraph] = {}

    @property
    def tensors(self) -> list[Tensor]:
        weights = [weight.detach() for weight in self._network.parameters()]
        carried = [*self._optimiser.state, *self._state.tensors, self._draws.state]
        return [*weights, *carried, self.totals]

    def reset_state(self) -> None:
        """Blank the rows, which an epoch may start in the middle of a document."""
        for part, blank in zip(self._state.tensors, self._blank, strict=True):
            part.copy_(blank)

    def update(self, stream: Stream, windows: Tensor, dropout_rate: float, lr_scale: float) -> None:
        self._windows.copy_(windows)
        self._optimiser.lr_scale.fill_(lr_scale)
        dropout = Dropout(self._draws, dropout_rate)
        if not windows.is_cuda:
            self._run(stream, dropout)
            return
        with torch.cuda.device(windows.device):
            if (stream, dropout) not in self._graphs:
                self._graphs[stream, dropout] = self._capture(stream, dropout)
            self._graphs[stream, dropout].replay()

    def _run(self, stream: Stream, dropout: Dropout) -> None:
        batch = stream.batch(self._windows)
        with mixed_precision(stream.device, self._mixed):
            prediction = self._network(batch, self._state, dropout)
            if self._sampler:
                log_probs = self._sampler.log_probs(
                    self._network, prediction, batch.targets, self._draws.uniform()
                )
            else:
                log_probs = exact_log_probs(self._network, prediction, batch.targets)
        loss = -(log_probs * batch.real).sum()
        (loss / log_probs.numel()).backward()
        self._optimiser.update()
        self.totals += torch.stack([loss.detach(), batch.real.sum()])

    def _capture(self, stream: Stream, dropout: Dropout) -> torch.cuda.CUDAGraph:
        """cuDNN and cuBLAS must have run before a capture; those runs are then undone."""
        saved = [tensor.clone() for tensor in self.tensors]
        current = torch.cuda.current_stream()
        aside = torch.cuda.Stream() if current == torch.cuda.default_stream() else current
        aside.wait_stream(current)
        with torch.cuda.stream(aside):
            for _ in range(_WARM_UP_RUNS):
                self._run(stream, dropout)
        current.wait_stream(aside)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=aside):
            self._run(stream, dropout)
        for tensor, before in zip(self.tensors, saved, strict=True):
            tensor.copy_(before)
        return graph
