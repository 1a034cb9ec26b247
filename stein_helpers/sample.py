"""Observations, sorted into units."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .checks import refuse
from .special import Array, Real, greatest, is_array, least


@dataclass(eq=False)
class Sample:
    """Observations, and the unit that each belongs to. A unit has one θ.

    Attributes
    ----------
    x
        The observations, without any that were omitted.
    known
        The exposure or degrees of freedom: one number, or one per observation.
    codes
        Each observation's unit, from 0. ``None`` if each is a unit of its own.
    labels
        The user's names for all units, omitted ones included, as a pandas index.
    present
        Which of all units have data. ``None`` if all do.
    kept
        Which of all observations were not omitted. ``None`` if none was.
    index
        The user's names for all observations, if they had any.
    renumber
        Returns the codes and labels in the user's order, if they are not yet in it.
    """

    x: Array
    known: Real = None
    codes: Array | None = None
    labels: Any = None
    present: Array | None = None
    kept: Array | None = None
    index: Any = None
    renumber: Callable[[], tuple[Array, Any]] | None = None

    def in_order(self) -> "Sample":
        """Return the sample with its groups labelled, in order of first appearance."""
        if self.renumber is None:
            return self
        codes, labels = self.renumber()
        return replace(self, codes=codes, labels=labels, renumber=None)

    @cached_property
    def sizes(self) -> Real:
        """The number of observations in each unit."""
        return 1.0 if self.codes is None else np.bincount(self.codes).astype(float)

    @property
    def n_units(self) -> int:
        """The number of units with data."""
        return self.x.size if self.codes is None else self.sizes.size

    @property
    def has_replicates(self) -> bool:
        """Whether any unit has more than one observation."""
        return self.n_units < self.x.size

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The least and the greatest observation."""
        return least(self.x), greatest(self.x)

    @cached_property
    def ordered(self) -> Array:
        """The observations, from least to greatest."""
        return np.sort(self.x)

    def total(self, values: Real) -> Real:
        """Add up one value per observation within each unit."""
        if self.codes is None:
            return values
        if not is_array(values):
            return values * self.sizes
        return np.bincount(self.codes, values)

    def largest(self) -> Array:
        """Return the largest observation of each unit."""
        if self.codes is None:
            return self.x
        result = np.full(self.n_units, -np.inf)
        np.maximum.at(result, self.codes, self.x)
        return result

    def replicates_agree(self, tolerance: float) -> bool:
        """Tell whether all values in each group are equal, to a relative tolerance."""
        if self.codes is None:
            return True
        # One group usually settles it.
        first = self.x[self.codes == self.codes[0]]
        if greatest(first) - least(first) > tolerance * abs(greatest(first)):
            return False
        return np.allclose(self.x, self.spread(self.largest()), tolerance, 0)

    def spread(self, values: Real) -> Real:
        """Repeat one value per unit for each of its observations."""
        if self.codes is None or not is_array(values):
            return values
        return values[self.codes]

    def restore(self, values: Real) -> Real:
        """Put the omitted units back among one value per unit, as NaN."""
        return _scatter(values, self.present)

    def refuse_zeros(self, what: str) -> None:
        """Raise a ``ValueError`` for zeros, to which a model gives no probability."""
        low, high = self.extremes
        if low > 1e-20 * high:
            return
        x = _scatter(self.x, self.kept)
        advice = (
            f"The model cannot produce {what}, and one would distort the whole prior. "
            "Fit the other values, then call fit.posterior(x) to estimate all units."
        )
        rule = "must not be zero, or zero but for rounding, in a fit"
        refuse(x <= self._rounding_level(), x, "x", rule, advice, self.index)

    def _rounding_level(self) -> float:
        """Return the size under which a value is a rounded zero, not a lower tail.

        The variance of equal numbers often comes out as 1e-33. A gamma's lower tail
        is a power law, so the smaller half of the data show how far it can reach.
        """
        median = np.median(self.x)
        smaller = self.x[(self.x > 1e-20 * median) & (self.x < median)]
        decay = np.log(median / smaller).mean() if smaller.size else 0
        return float(median * min(1e-20, (1e-9 / self.x.size) ** decay))

    def labelled_known(self) -> Any:
        """Return the exposures or df, under the observations' names, if any."""
        if self.index is None or not is_array(self.known):
            return self.known
        import pandas as pd

        return pd.Series(
            self.known, self.index if self.kept is None else self.index[self.kept]
        )

    def with_values(self, x: Array) -> "Sample":
        """Return other observations of the same design."""
        return Sample(x, self.known, self.codes)


def _scatter(values: Real, mask: Array | None) -> Real:
    if mask is None:
        return values
    result = np.full(mask.size, np.nan)
    result[mask] = values
    return result
