"""What the solver needs from a log-likelihood."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from ..special import INFINITE, Array, Real

LOG_INFINITE = math.log(INFINITE)


class NoMaximumError(ValueError):
    """The likelihood grows without bound, and has no regular maximum to report."""


def peaks(heights: Array) -> list[int]:
    """Return the positions in a scan that neither neighbour exceeds."""
    rises = np.concatenate([[True], heights[1:] > heights[:-1], [False]])
    return np.flatnonzero(rises[:-1] > rises[1:]).tolist()


class Likelihood(ABC):
    """A log-likelihood, up to a constant, as a function of a *point*.

    A point holds the logs of the hyperparameters in ``names``, starting with α and the
    prior's rate. A hyperparameter at its limit has the value ``INFINITE``.
    """

    names: ClassVar[tuple[str, ...]]
    #: For each limit, the direction in which a point approaches it.
    limits: ClassVar[dict[str, tuple[int, ...]]]

    #: The hyperparameters that are not to be estimated.
    fixed: dict[str, float]
    #: How many terms one evaluation adds up.
    n_terms: int
    #: Below this log rate the prior has collapsed onto tied values.
    floor: float = -math.inf

    @abstractmethod
    def value(self, points: Array) -> Array:
        """Return the log-likelihood at many points, one per column."""

    @abstractmethod
    def derivatives(self, point: Array) -> tuple[float, Array, Array]:
        """Return the log-likelihood, its gradient and its Hessian at one point."""

    @abstractmethod
    def starts(self) -> list[Array]:
        """Return a point near each local maximum, limits included."""

    def restarts(self, best: Array | None) -> list[Array]:
        """Return more starts, if the best point so far leaves room for doubt."""
        return []

    @abstractmethod
    def resolves(self, point: Array) -> bool:
        """Tell whether the data were condensed finely enough for this point."""

    def parameters(self, point: Array) -> dict[str, float]:
        """Return the hyperparameters at a point."""
        values = (INFINITE if t >= LOG_INFINITE else math.exp(t) for t in point)
        named = dict(zip(self.names, values, strict=True))
        return named | {"rate": math.exp(point[1])} | self.fixed

    def slopes(self, point: Array) -> dict[str, float]:
        """Return each hyperparameter's derivative with respect to its coordinate."""
        return self.parameters(point)

    def can_reach(self, limit: str) -> bool:
        """Tell whether everything that moves towards a limit is free to move."""
        moves = zip(self.names, self.limits[limit], strict=True)
        return not any(move and name in self.fixed for name, move in moves)

    def moved(self, point: Array, limit: str, target: float = LOG_INFINITE) -> Array:
        """Slide a point along the way to a limit, until that coordinate is at target."""
        index = self.names.index(limit)
        point = point + (target - point[index]) * np.array(self.limits[limit])
        point[index] = target
        return point

    def straighten(self, points: Real, *, undo: bool = False) -> Real:
        """Change coordinates, keeping volumes, so that any long ridge is straight."""
        return points
