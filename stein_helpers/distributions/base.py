"""What every distribution shares: checked parameters and SciPy's method names."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from ..checks import POSITIVE, PROBABILITY, Domain, as_floats, as_parameter
from ..special import Array, Real

#: A seed, a NumPy generator, or None for fresh randomness.
Seed = int | np.random.Generator | np.random.SeedSequence | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Distribution(ABC):
    """A distribution, or an array of them if its parameters are arrays.

    Subclasses write the formulas as private methods. The public ones check the
    argument and return a number for a number.
    """

    #: The units' names, as a pandas index, if the data had any.
    labels: Any = field(default=None, init=False)
    #: The parameters that may be other than positive.
    domains: ClassVar[dict[str, Domain]] = {}
    #: Whether the cdf and the draws need only logs and powers, and so cost little.
    elementary: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for name, value in self.parameters.items():
            checked = as_parameter(value, name, self.domains.get(name, POSITIVE))
            object.__setattr__(self, name, checked)
        self.shape  # noqa: B018 (raises if the parameters' shapes do not match)

    @property
    def parameters(self) -> dict[str, Real]:
        """The parameters, by name."""
        names = (name for name in self.__dataclass_fields__ if name in vars(self))
        return {name: getattr(self, name) for name in names if name != "labels"}

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the array of distributions; empty for a single one."""
        return np.broadcast(*self.parameters.values()).shape

    @classmethod
    def unchecked(cls, labels: Any = None, **parameters: Real) -> Self:
        """Build from NumPy values that are known to be valid, or NaN if missing."""
        self = cls.__new__(cls)
        vars(self).update(parameters, labels=labels)
        return self

    def map(self, change: Callable[[Array], Real], labels: Any = None) -> Self:
        """Apply one rearrangement, such as indexing, to every parameter."""
        shape = self.shape
        items = self.parameters.items()
        changed = {name: change(np.broadcast_to(value, shape)) for name, value in items}
        return self.unchecked(labels, **changed)

    def __getitem__(self, position: Any) -> Self:
        if isinstance(position, str) and self.labels is not None:
            position = self.labels.get_loc(position)
        part = self.map(lambda value: value[position])
        if self.labels is None or len(part.shape) != 1:
            return part
        return self.unchecked(self.labels[position], **part.parameters)

    def __repr__(self) -> str:
        def short(value: Real) -> str:
            number: Any = {"float_kind": "{:.6g}".format}
            return np.array2string(
                np.asarray(value), separator=", ", threshold=6, formatter=number
            )

        listed = (f"{name}={short(value)}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({', '.join(listed)})"

    @staticmethod
    def _at(formula: Callable[[Array], Real], x: Real) -> Real:
        # The formulas reach the right limits at 0 and ∞ by way of infinities.
        with np.errstate(all="ignore"):
            return np.asarray(formula(as_floats(x, "x")))[()]

    def cdf(self, x: Real) -> Real:
        """Return the probability of a value at or below ``x``."""
        return self._at(self._cdf, x)

    def sf(self, x: Real) -> Real:
        """Return the probability of a value above ``x``, accurate where it is small."""
        return self._at(self._sf, x)

    def ppf(self, q: Real) -> Real:
        """Return the quantile with probability ``q`` below it."""
        return self._at(self._ppf, as_parameter(q, "q", PROBABILITY))

    def isf(self, q: Real) -> Real:
        """Return the quantile with probability ``q`` above it."""
        return self._at(self._isf, as_parameter(q, "q", PROBABILITY))

    def median(self) -> Real:
        """Return the median."""
        return self.ppf(0.5)

    def interval(self, confidence: float = 0.95) -> tuple[Real, Real]:
        """Return the central interval that holds the given probability."""
        tail = (1 - as_parameter(confidence, "confidence", PROBABILITY)) / 2
        return self.ppf(tail), self.isf(tail)

    def rvs(
        self, size: int | tuple[int, ...] | None = None, *, rng: Seed = None
    ) -> Real:
        """Draw random values; by default, one from each distribution."""
        with np.errstate(divide="ignore", over="ignore"):
            draws = self._rvs(
                self.shape if size is None else size, np.random.default_rng(rng)
            )
        return np.asarray(draws)[()]

    def log_density(self, x: Real) -> Real:
        """Return ``logpdf`` or ``logpmf``, whichever applies."""
        return self._at(self._log_density, x)

    @abstractmethod
    def _log_density(self, x: Array) -> Real: ...

    @abstractmethod
    def _cdf(self, x: Array) -> Real: ...

    @abstractmethod
    def _sf(self, x: Array) -> Real: ...

    @abstractmethod
    def _ppf(self, q: Array) -> Real: ...

    @abstractmethod
    def _isf(self, q: Array) -> Real: ...

    @abstractmethod
    def _rvs(self, size: Any, rng: np.random.Generator) -> Real: ...

    @abstractmethod
    def mean(self) -> Real:
        """Return the mean: infinite or NaN where there is none."""


class Continuous(Distribution):
    """A distribution with a density."""

    def logpdf(self, x: Real) -> Real:
        """Return the log of the density."""
        return self.log_density(x)

    def pdf(self, x: Real) -> Real:
        """Return the density."""
        return np.exp(self.log_density(x))


def on_positive_axis(x: Array, inside: Real, at_zero: Real = -np.inf) -> Real:
    """Complete a log density whose formula holds only for ``0 < x < ∞``."""
    outside = np.where(x == 0, at_zero, -np.inf)
    return np.where((x <= 0) | (x == np.inf), outside, inside)


def crossing(is_past: Callable[[Array], Real]) -> Array:
    """Find, by bisection, the smallest non-negative double at which a test holds.

    Doubles sort like their bit patterns, so 63 halvings find it exactly at any scale.
    """
    low, high = np.array(-1), np.array(np.inf).view(np.int64)
    for _ in range(63):
        middle = np.asarray(low + (high - low + 1) // 2)
        past = is_past(middle.view(float))
        low, high = np.where(past, low, middle), np.where(past, middle, high)
    return high.view(float)


class QuantilesBySearch(Distribution):
    """A distribution on ``[0, ∞)`` whose quantiles have no closed form."""

    def _quantile(self, below: Array, above: Array) -> Real:
        # Each tail is searched through the function that is accurate in it.
        def is_past(x: Array) -> Real:
            return np.where(below <= 0.5, self._cdf(x) >= below, self._sf(x) <= above)

        return np.where(above == 0, np.inf, crossing(is_past))

    def _ppf(self, q: Array) -> Real:
        return self._quantile(q, 1 - q)

    def _isf(self, q: Array) -> Real:
        return self._quantile(1 - q, q)
