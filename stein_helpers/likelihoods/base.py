"""What the solver needs from a log-likelihood."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from ..special import INFINITE, Array, greatest, least

LOG_INFINITE = math.log(INFINITE)
_POWERS = np.arange(7.0)
# These turn heights at -3, ..., 3 into the coefficients of the polynomial through them,
# and into those of its slope, highest power first.
_POLYNOMIAL = np.linalg.inv(np.vander(_POWERS - 3, increasing=True))
_SLOPE = (_POWERS[:, None] * _POLYNOMIAL)[:0:-1].copy()


class NoMaximumError(ValueError):
    """The likelihood grows without bound, and has no regular maximum to report."""


def peaks(heights: Array) -> list[int]:
    """Return the positions in a scan that neither neighbour exceeds."""
    rises = np.zeros(heights.size + 1, bool)
    rises[0], rises[1:-1] = True, heights[1:] > heights[:-1]
    return (rises[:-1] > rises[1:]).nonzero()[0].tolist()


def vertex(curve: Array, heights: Array, i: int) -> Array:
    """Improve a peak of a scan by the polynomial through it and six neighbours."""
    if not 3 <= i < len(curve) - 3:
        return curve[i]
    coefficients, t = _SLOPE.dot(heights[i - 3 : i + 4]).tolist(), 0.0
    for _ in range(3):
        slope = curvature = 0.0
        for coefficient in coefficients:
            curvature, slope = curvature * t + slope, slope * t + coefficient
        if not curvature < -abs(slope):
            return curve[i]
        t -= slope / curvature
    return (t**_POWERS).dot(_POLYNOMIAL).dot(curve[i - 3 : i + 4])


class Likelihood(ABC):
    """A log-likelihood, up to a constant, as a function of a *point*.

    A point holds the logs of the hyperparameters in ``names``, starting with α and the
    prior's rate. A hyperparameter at its limit has the value ``INFINITE``.
    """

    names: ClassVar[tuple[str, ...]]
    #: For each limit, the coordinates that move on the way there, and in which sense.
    limits: ClassVar[dict[str, dict[str, int]]]

    #: How many terms one evaluation adds up.
    n_terms: int
    #: Below this log rate the prior has collapsed onto tied values.
    floor: float = -math.inf
    #: Above this log α a climb is heading for a limit that has been ruled out.
    ceiling: float = math.inf
    #: The rounding error in the value at a limit, where that can be large.
    rounding: float = 0.0
    _log_resolution: float = -math.inf

    def __init__(self, fixed: dict[str, float]) -> None:
        #: The hyperparameters that are not to be estimated.
        self.fixed = fixed
        #: The limits on the way to which nothing fixed would have to move.
        self.reachable = [
            name
            for name, moves in self.limits.items()
            if fixed.keys().isdisjoint(moves)
        ]

    def lift_zeros(
        self, values: Array, *, flat: bool
    ) -> tuple[Array, float, float, float]:
        """Return the values with zeros made tiny; the least; the least real; the top.

        A zero is a tie with the origin. The stand-in is so far under the floor of the
        search that it acts as a zero would. If the density is ``flat`` near zero, a
        value 1e13 times under the median is a zero but for rounding.
        """
        bottom, top = least(values), greatest(values)
        zero = 1e-13 * np.median(values) if flat and bottom < 1e-13 * top else 0
        if bottom > zero:
            return values, bottom, bottom, top
        lowest = values.min(where=values > zero, initial=np.inf)
        self._log_resolution = math.log(lowest)
        self.floor, bottom = math.log(lowest * 1e-9), lowest * 1e-18
        return np.where(values > zero, values, bottom), bottom, lowest, top

    def resolution(self) -> float:
        """Return the log rate that matches the data's precision, if they hold ties."""
        return self._log_resolution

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
        named = {}
        for name, t in zip(self.names, point.tolist(), strict=True):
            named[name] = (
                math.exp(t) if t < LOG_INFINITE or name == "rate" else INFINITE
            )
        return named | self.fixed

    def slopes(self, point: Array) -> dict[str, float]:
        """Return each hyperparameter's derivative with respect to its coordinate."""
        return self.parameters(point)

    def moved(self, point: Array, limit: str, target: float = LOG_INFINITE) -> Array:
        """Slide a point towards a limit, until that coordinate is ``target``."""
        index, moves = self.names.index(limit), self.limits[limit]
        point = point + [(target - point[index]) * moves.get(n, 0) for n in self.names]
        point[index] = target
        return point

    def straighten(self, points: Array, *, undo: bool = False) -> Array:
        """Change coordinates, keeping volumes, so that limits lie along the axes."""
        points = points.copy()
        for name in self.reachable:
            drift = self.limits[name].get("rate", 0) * points[self.names.index(name)]
            points[1] += drift if undo else -drift
        return points
