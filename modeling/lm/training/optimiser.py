"""Fused Adam.

All state is allocated up front and the rate lives on the device, so a CUDA graph can replay an
update and a checkpoint can be copied straight into place. The functional form also spares the
two seconds that `torch.optim.Optimizer` spends importing the compiler.
"""

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw


class Optimiser:
    def __init__(
        self, network: nn.Module, rate: float, *, decay: float, clip: float, beta2: float = 0.99
    ) -> None:
        self._rate, self._decay, self._clip, self._beta2 = rate, decay, clip, beta2
        self._weights: list[Tensor] = list(network.parameters())
        self._gradients, self._means, self._squares = (
            [torch.zeros_like(weight) for weight in self._weights] for _ in range(3)
        )
        self._counts = [weight.new_zeros(()) for weight in self._weights]
        for weight, gradient in zip(self._weights, self._gradients, strict=True):
            weight.grad = gradient  # dense, whatever is added to it
        self.lr_scale = self._weights[0].new_ones(())  # the share of the peak rate

    @property
    def state(self) -> list[Tensor]:
        return [*self._means, *self._squares, *self._counts]

    @torch.no_grad()
    def update(self) -> None:
        """Clip, apply and clear the gradients. Only matrices decay."""
        nn.utils.clip_grad_norm_(self._weights, self._clip, foreach=not self.lr_scale.is_mps)
        for matrices in (True, False):
            chosen = [i for i, weight in enumerate(self._weights) if (weight.dim() > 1) == matrices]
            weights, gradients, means, squares, counts = (
                [part[i] for i in chosen]
                for part in (
                    self._weights,
                    self._gradients,
                    self._means,
                    self._squares,
                    self._counts,
                )
            )
            adamw(
                weights,
                gradients,
                means,
                squares,
                [],
                counts,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=self._beta2,
                lr=self.lr_scale * self._rate,
                weight_decay=self._decay if matrices else 0.0,
                eps=1e-8,
                maximize=False,
            )
        for gradient in self._gradients:
            gradient.zero_()
