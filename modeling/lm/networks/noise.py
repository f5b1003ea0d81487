"""The random numbers of training, and dropout.

PyTorch's generators give other numbers on each kind of device. These depend on the seed alone, so
a GPU's run can be held against a CPU's step by step, and a CUDA graph can replay a draw.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

# The constants of SplitMix64 (Steele, Lea and Flood 2014).
_INCREMENT = 0x9E3779B97F4A7C15
_ROUNDS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))


def _signed(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


class Draws:
    """A SplitMix64 sequence. Each number is a hash of its place, so many come at once."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self.state = torch.tensor(seed, device=device)

    def bytes(self, count: int) -> Tensor:
        words = -(-count // 8)
        x = torch.arange(1, words + 1, device=self.state.device)
        x.mul_(_signed(_INCREMENT)).add_(self.state)
        self.state.copy_(x[-1])
        for shift, factor in _ROUNDS:
            # The mask undoes the sign that a shift drags in.
            x.bitwise_xor_((x >> shift) & (2 ** (64 - shift) - 1)).mul_(_signed(factor))
        return x.view(torch.uint8)[:count]

    def uniform(self) -> Tensor:
        """One number between 0 and 1."""
        high, low = self.bytes(2).float()
        return torch.as_tensor((256 * high + low) / 256**2)


@dataclass(frozen=True)
class Dropout:
    draws: Draws
    rate: float

    def __call__(self, x: Tensor, *, locked: bool = False) -> Tensor:
        """Drop units of (B, T, C). A `locked` mask is the same at every token of a window."""
        if not self.rate:
            return x
        B, T, C = x.shape
        shape = (B, 1 if locked else T, C)
        dropped = min(round(self.rate * 256), 255)
        kept = self.draws.bytes(math.prod(shape)).view(shape).ge_(dropped)
        return x * kept.to(x.dtype).mul_(256 / (256 - dropped))


NO_DROPOUT = Dropout(Draws(0, torch.device("cpu")), 0.0)
