"""A prior or a posterior with no spread: the limit as α grows without bound."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..special import Array, Real
from .positive import PositiveDistribution


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PointMass(PositiveDistribution):
    """All probability at one value. Its density is infinite there, and 0 elsewhere."""

    value: Real

    def _log_density(self, x: Array) -> Real:
        return np.where(x == self.value, np.inf, -np.inf)

    def _cdf(self, x: Array) -> Real:
        return np.heaviside(x - self.value, 1.0)

    def _sf(self, x: Array) -> Real:
        return 1 - self._cdf(x)

    def _ppf(self, q: Array) -> Real:
        return self.value + 0 * q

    _isf = _ppf

    def _rvs(self, size: Any, rng: np.random.Generator) -> Real:
        return np.full(size, self.value)

    def power_mean(self, q: float) -> Real:
        """Return the value itself."""
        return self.value.copy()

    def jensen_gap(self, q: float) -> Real:
        """Return zero."""
        return 0 * self.value

    def mean_log(self) -> Real:
        """Return the log of the value."""
        return np.log(self.value)

    def var_log(self) -> Real:
        """Return zero."""
        return 0 * self.value

    def mean_log_distance(self, action: Real) -> Real:
        """Return ``E|log θ - log action|``."""
        return np.abs(np.log(action / self.value))

    def size_biased(self) -> Self:
        """Return the same point."""
        return self

    def log_laplace(self, c: float) -> Real:
        """Return ``-c`` times the value."""
        return -c * self.value
