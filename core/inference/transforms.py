"""Maps from the coordinates y that a sampler walks to the target's own, x. Each acts on a vector or on rows of them."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from core.types import Mask, Vector


class Image(NamedTuple):
    """`slope` is dx/dy, `log_jacobian` is Σ ln|dx/dy|, and `pull` is the gradient of that in y."""

    x: Vector
    slope: Vector
    log_jacobian: Vector
    pull: Vector


class Transform(Protocol):
    def forward(self, y: Vector) -> Image: ...

    def inverse(self, x: Vector) -> Vector: ...


class Identity:
    def forward(self, y: Vector) -> Image:
        return Image(y, np.ones(y.shape), np.zeros(y.shape[:-1]), np.zeros(y.shape))

    def inverse(self, x: Vector) -> Vector:
        return x


class Log(NamedTuple):
    """x = origin + sign · eʸ."""

    origin: Vector | float = 0.0
    sign: float = 1.0

    def forward(self, y: Vector) -> Image:
        slope = self.sign * np.exp(y)
        return Image(self.origin + slope, slope, y.sum(axis=-1), np.ones(y.shape))

    def inverse(self, x: Vector) -> Vector:
        return np.log(self.sign * (x - self.origin))


class Logit:
    """x = lower + (upper − lower) / (1 + e⁻ʸ)."""

    def __init__(self, lower: Vector, upper: Vector) -> None:
        self._lower, self._upper, self._width = lower, upper, upper - lower

    def forward(self, y: Vector) -> Image:
        odds = np.exp(-y)
        share = 1 / (1 + odds)
        rest = odds * share
        span = self._width * share
        slope = span * rest
        return Image(self._lower + span, slope, np.log(slope).sum(axis=-1), rest - share)

    def inverse(self, x: Vector) -> Vector:
        return np.log(x - self._lower) - np.log(self._upper - x)


class Patchwork(NamedTuple):
    """A different transform for each set of coordinates."""

    parts: list[tuple[Mask, Transform]]

    def forward(self, y: Vector) -> Image:
        x, slope, pull, total = np.empty(y.shape), np.empty(y.shape), np.empty(y.shape), np.zeros(y.shape[:-1])
        for which, part in self.parts:
            x[..., which], slope[..., which], log_jacobian, pull[..., which] = part.forward(y[..., which])
            total += log_jacobian
        return Image(x, slope, total, pull)

    def inverse(self, x: Vector) -> Vector:
        y = np.empty(x.shape)
        for which, part in self.parts:
            y[..., which] = part.inverse(x[..., which])
        return y


def unbounded(lower: Vector, upper: Vector) -> Transform:
    """The transform that opens a box out to all of space.

    Far from its limits, the logit of a rate is its logarithm, so a ridge on which only a ratio of rates is known stays
    straight. Near a limit that a flat prior reaches, the density of the logit is logistic.
    """
    below, above = np.isfinite(lower), np.isfinite(upper)
    kinds: list[tuple[Mask, Callable[[Vector, Vector], Transform]]] = [
        (below & above, Logit),
        (below & ~above, lambda low, _: Log(low)),
        (~below & above, lambda _, high: Log(high, -1.0)),
        (~below & ~above, lambda *_: Identity()),
    ]
    parts = [(which, make(lower[which], upper[which])) for which, make in kinds if which.any()]
    return parts[0][1] if len(parts) == 1 else Patchwork(parts)
