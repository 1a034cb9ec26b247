"""A bridge from SciPy, so that a new model need not write its own distributions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..special import Array, Real
from .base import Continuous


@dataclass(frozen=True, eq=False, repr=False)
class FromScipy(Continuous):
    """A frozen continuous SciPy distribution, under this package's interface.

    Examples
    --------
    >>> from scipy import stats
    >>> print(FromScipy(stats.uniform(0, 4)).cdf(1))
    0.25
    """

    frozen: Any

    def __post_init__(self) -> None:
        """Leave the checking of parameters to SciPy."""

    def __repr__(self) -> str:
        return f"FromScipy({self.frozen.dist.name})"

    @property
    def shape(self) -> tuple[int, ...]:
        return np.shape(self.frozen.support()[0])

    def _log_density(self, x: Array) -> Real:
        return self.frozen.logpdf(x)

    def _cdf(self, x: Array) -> Real:
        return self.frozen.cdf(x)

    def _sf(self, x: Array) -> Real:
        return self.frozen.sf(x)

    def _ppf(self, q: Array) -> Real:
        return self.frozen.ppf(q)

    def _isf(self, q: Array) -> Real:
        return self.frozen.isf(q)

    def _rvs(self, size: Any, rng: np.random.Generator) -> Real:
        return self.frozen.rvs(size, random_state=rng)

    def mean(self) -> Real:
        """Return the mean."""
        return self.frozen.mean()
