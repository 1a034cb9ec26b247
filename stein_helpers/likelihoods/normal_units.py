"""Normal units, whose statistic T depends on μ and κ.

A unit of j observations, with mean x̄ and sum of squares S, has ``k = j / 2`` and

    T = S / 2 + ρ k (x̄ - μ)²,    ρ = κ / (κ + j).

With κ at its limit every unit has the mean μ.
"""

from typing import NamedTuple

import numpy as np

from ..special import Array, Real, blocks, is_array

#: The columns of ``NormalUnits.sums``: factors of 1, of α + k, and of α + k times the
#: log's slope in each of r, μ and κ.
ONE, SHAPE, RATE, MU, KAPPA = range(5)
_BLOCK = 4096


class NormalUnits(NamedTuple):
    """Each unit's x̄, k and S / 2, and how many units it stands for."""

    mean: Array
    k: Real
    within: Real
    weights: Array

    def in_blocks(self) -> list["NormalUnits"]:
        """Cut the units into parts that are small enough for the processor's cache."""
        if not is_array(self.k) or self.mean.size <= _BLOCK:
            return [self]
        parts = blocks(self.mean.size, _BLOCK)
        return [NormalUnits(*(column[part] for column in self)) for part in parts]

    def totals(self, mu: Real, kappa: Real) -> tuple[Real, Real, Real]:
        """Return each unit's T, with its ``x̄ - μ`` and its ``ρ k``."""
        gap, precision = self.mean - mu, self.k / (1 + 2 / kappa * self.k)
        return self.within + precision * gap * gap, gap, precision

    def sums(
        self, alpha: float, rate: float, mu: float, kappa: float, *, by_kappa: bool
    ) -> Array:
        """Return every sum that the derivatives of ``(α + k) log(1 + T/r)`` need.

        Each row is one of the terms below, and each column has one of the factors.
        """
        total, gap, precision = self.totals(mu, kappa)
        inverse, shape = 1 / (rate + total), (alpha + self.k) * self.weights
        # How fast the log falls with log r and with 2μ, and rises with log κ.
        pull = precision * inverse
        by_rate, by_mu = total * inverse, pull * gap
        terms = [np.log1p(total / rate), by_rate, by_mu, pull]
        factors = [self.weights, shape, shape * by_rate, shape * by_mu]
        if by_kappa:
            slack = precision * (2 / kappa)  # 1 - ρ
            mixed = by_mu * slack
            rise = mixed * gap
            terms += [rise, mixed, rise * slack]
            factors.append(shape * rise)
        return np.array(terms).dot(np.array(factors).T)
