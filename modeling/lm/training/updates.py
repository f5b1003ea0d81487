"""One training update, replayed from a CUDA graph on a GPU."""

import torch
from torch import Tensor

from modeling.lm.data.batches import Stream
from modeling.lm.devices import mixed_precision
from modeling.lm.model import LanguageModel
from modeling.lm.networks.base import Noise
from modeling.lm.networks.softmax import SampledSoftmax, exact_log_probs
from modeling.lm.training.optimiser import Optimiser

_WARM_UP_RUNS = 2


class Updater:
    """Owns every tensor that training changes. Nothing here waits for the device."""

    def __init__(self, model: LanguageModel, lanes: int, seed: int) -> None:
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
        self.generator = torch.Generator(device).manual_seed(seed)
        with mixed_precision(device):
            self._state = model.network.blank_state(lanes)
        self._blank = [part.clone() for part in self._state]
        self._windows = torch.zeros(lanes, dtype=torch.long, device=device)
        self.totals = torch.zeros(2, device=device)  # loss and tokens, summed until cleared
        self._graphs: dict[tuple[Stream, float], torch.cuda.CUDAGraph] = {}

    @property
    def tensors(self) -> list[Tensor]:
        weights = [weight.detach() for weight in self._network.parameters()]
        return [*weights, *self._optimiser.state, *self._state, self.totals]

    def forget(self) -> None:
        """Blank the lanes, which an epoch may start in the middle of a document."""
        for part, blank in zip(self._state, self._blank, strict=True):
            part.copy_(blank)

    def update(self, stream: Stream, windows: Tensor, dropout: float, pace: float) -> None:
        self._windows.copy_(windows)
        self._optimiser.pace.fill_(pace)
        noise = Noise(self.generator, dropout)
        if not windows.is_cuda:
            self._run(stream, noise)
            return
        with torch.cuda.device(windows.device):
            if (stream, dropout) not in self._graphs:
                self._graphs[stream, dropout] = self._capture(stream, noise)
            self._graphs[stream, dropout].replay()

    def _run(self, stream: Stream, noise: Noise) -> None:
        batch = stream.batch(self._windows)
        with mixed_precision(stream.device):
            prediction = self._network(batch, self._state, noise)
            if self._sampler:
                log_probs = self._sampler.log_probs(
                    self._network, prediction, batch.targets, self.generator
                )
            else:
                log_probs = exact_log_probs(self._network, prediction, batch.targets)
        loss = -(log_probs * batch.real).sum()
        (loss / log_probs.numel()).backward()
        self._optimiser.update()
        self.totals += torch.stack([loss.detach(), batch.real.sum()])

    def _capture(self, stream: Stream, noise: Noise) -> torch.cuda.CUDAGraph:
        """cuDNN and cuBLAS must have run before a capture; those runs are then undone."""
        saved = [tensor.clone() for tensor in self.tensors]
        current = torch.cuda.current_stream()
        aside = torch.cuda.Stream() if current == torch.cuda.default_stream() else current
        aside.wait_stream(current)
        with torch.cuda.stream(aside):
            for _ in range(_WARM_UP_RUNS):
                self._run(stream, noise)
        current.wait_stream(aside)
        graph = torch.cuda.CUDAGraph()
        graph.register_generator_state(self.generator)
        with torch.cuda.graph(graph, stream=aside):
            self._run(stream, noise)
        for tensor, before in zip(self.tensors, saved, strict=True):
            tensor.copy_(before)
        return graph
