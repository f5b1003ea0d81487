"""Fused Adam, with Muon for the hidden matrices where a recipe asks for it.

All state is allocated up front and the rate lives on the device, so a CUDA graph can replay an
update and a checkpoint can be copied straight into place.
"""

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from modeling.lm.network import Network
from modeling.lm.recipes import Recipe

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Optimiser:
    def __init__(self, network: Network, recipe: Recipe) -> None:
        self._recipe = recipe
        self._weights = list(network.parameters())
        self._matrices: list[Tensor] = []
        self._others: list[Tensor] = []
        for name, weight in network.named_parameters():
            weight.grad = torch.zeros_like(weight)
            hidden = recipe.matrix_rate and weight.dim() == 2 and "embedding" not in name
            (self._matrices if hidden else self._others).append(weight)
        self._means = [torch.zeros_like(weight) for weight in self._others]
        self._squares = [torch.zeros_like(weight) for weight in self._others]
        self._counts = [weight.new_zeros(()) for weight in self._others]
        self._momenta = [torch.zeros_like(weight) for weight in self._matrices]
        self.pace = self._weights[0].new_ones(())  # the share of the peak learning rate

    @property
    def state(self) -> list[Tensor]:
        return [*self._means, *self._squares, *self._counts, *self._momenta]

    @torch.no_grad()
    def update(self) -> None:
        """Clip, apply and clear the gradients."""
        recipe = self._recipe
        torch.nn.utils.clip_grad_norm_(self._weights, recipe.clip, foreach=not self.pace.is_mps)
        for dimensions, decay in ((2, recipe.weight_decay), (1, 0.0)):
            chosen = [i for i, weight in enumerate(self._others) if weight.dim() == dimensions]
            adamw(
                [self._others[i] for i in chosen],
                _gradients([self._others[i] for i in chosen]),
                [self._means[i] for i in chosen],
                [self._squares[i] for i in chosen],
                [],
                [self._counts[i] for i in chosen],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999 if recipe.network == "paper" else 0.99,
                lr=self.pace * recipe.learning_rate,
                weight_decay=decay,
                eps=1e-8,
                maximize=False,
            )
        rate = self.pace * recipe.matrix_rate
        gradients = _gradients(self._matrices)
        for weight, gradient, momentum in zip(
            self._matrices, gradients, self._momenta, strict=True
        ):
            momentum.lerp_(gradient, 1 - _MOMENTUM)
            direction = _orthogonalise(gradient.lerp(momentum, _MOMENTUM))
            weight.mul_(1 - rate * recipe.weight_decay)
            weight.addcmul_(direction, rate, value=-0.2 * max(weight.shape) ** 0.5)
        for gradient in _gradients(self._weights):
            gradient.zero_()


def _gradients(weights: list[Tensor]) -> list[Tensor]:
    return [weight.grad for weight in weights if weight.grad is not None]


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Bring every singular value close to 1 by Newton-Schulz iteration."""
    from modeling.lm.devices import mixed_precision

    tall = matrix.shape[0] > matrix.shape[1]
    wide = (matrix.T if tall else matrix) / (matrix.norm() + 1e-12)
    a, b, c = _NEWTON_SCHULZ
    with mixed_precision(matrix.device):
        for _ in range(5):
            gram = wide @ wide.T
            wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=b, alpha=c), wide, beta=a)
    return wide.T if tall else wide
