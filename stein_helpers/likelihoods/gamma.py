"""The likelihood that the conjugate update gives every model.

A unit with statistics ``k`` and ``T`` contributes, up to a constant,

    -log B(α, k) - α log(1 + T/r) - k log(1 + r/T),

where r is the prior's rate.
"""

import math
from functools import cached_property
from typing import ClassVar

import numpy as np

from ..special import Array, Real, greatest, is_array
from .base import Likelihood, peaks, vertex
from .condense import condense_positive, tally
from .shape_terms import ShapeTerms, shape_terms

#: A peak further than this from the data, in log r, is no better than the limit.
REACH = 10.0
#: The error per unit of k at a limit, where terms of some 70 k cancel.
ROUNDING = 1e-13


class GammaLikelihood(Likelihood):
    """The log-likelihood of ``(α, r)``.

    Parameters
    ----------
    size, total
        Each unit's ``k / v`` and ``T``: arrays, or one number for all units.
    fixed
        May hold v, which is otherwise 1.
    weights
        How many units each entry of ``total`` stands for.
    """

    names: ClassVar[tuple[str, ...]] = ("alpha", "rate")
    limits: ClassVar = {"alpha": {"alpha": 1, "rate": 1}}

    def __init__(
        self,
        size: Real,
        total: Real,
        fixed: dict[str, float],
        step: float,
        weights: Array | None = None,
    ) -> None:
        super().__init__(fixed)
        self.n_units = (
            (total if is_array(total) else size).size
            if weights is None
            else weights.sum()
        )
        self.sizes, self.counts, _, self.sharpest = tally(size, self.n_units, step)
        self.total_size = float(self.counts.dot(self.sizes))
        if is_array(total):
            self._condense(size, total, weights, step)
        else:
            self.lowest = self.highest = total
            self.totals, self.units, self.sized = np.array(
                [[total], [self.n_units], [self.total_size]]
            )
        if v := fixed.get("v"):
            self.sizes, self.sized = v * self.sizes, v * self.sized
            self.total_size *= v
        self.rounding = ROUNDING * self.total_size
        self.n_terms = self.totals.size + self.sizes.size

    @cached_property
    def shapes(self) -> ShapeTerms:
        """The terms that depend on α alone."""
        return shape_terms(self.sizes, self.counts)

    def _is_exponential(self, size: Real) -> bool:
        """Tell whether every k is 1, so that the density of T is flat near zero."""
        return not is_array(size) and self.fixed.get("v", 1) * size == 1

    def _mean_k(self, point: Array) -> float:
        return self.total_size / self.n_units

    def _condense(
        self, size: Real, total: Array, weights: Array | None, step: float
    ) -> None:
        """Keep values of T, how many units each stands for, and their summed sizes."""
        total, bottom, self.lowest, self.highest = self.lift_zeros(
            total, flat=self._is_exponential(size)
        )
        self.totals, self.units, sized, sharpest = condense_positive(
            total,
            (bottom, self.highest),
            step,
            weights=weights,
            sizes=size if is_array(size) else None,
        )
        self.sized = self.units * size if sized is None else sized
        self.sharpest = min(sharpest, self.sharpest)

    def _odds(self, log_rate: Array) -> Array:
        """Return T / r, with a row for each r."""
        return np.exp(-log_rate)[:, None].dot(self.totals[None])

    def _log_sums(self, odds: Array) -> tuple[Real, Real]:
        """Return the sums of ``log(1 + T/r)`` and of ``k log(1 + r/T)``."""
        return np.log1p(odds).dot(self.units), np.log1p(1 / odds).dot(self.sized)

    def _pulls(self, odds: Array) -> tuple[float, float, float, float]:
        """Return how fast those sums fall and rise with log r, and their curvatures."""
        # The shares of the prior and of the data in each unit's rate r + T.
        prior_share = 1 / (1 + odds)
        data_share = odds * prior_share
        product = prior_share * data_share
        return (
            data_share.dot(self.units),
            prior_share.dot(self.sized),
            product.dot(self.units),
            product.dot(self.sized),
        )

    def _heights(self, log_alpha: Array, odds: Array) -> Array:
        alpha = np.exp(log_alpha)
        by_alpha, by_size = self._log_sums(odds)
        return self.shapes.value(alpha[:, None]) - alpha * by_alpha - by_size

    def value(self, points: Array) -> Array:
        return self._heights(points[0], self._odds(points[1]))

    def derivatives(self, point: Array) -> tuple[float, Array, Array]:
        alpha, rate = np.exp(point).tolist()
        odds = self.totals / rate
        by_alpha, by_size = self._log_sums(odds)
        up, down, up_bend, down_bend = self._pulls(odds)
        slope, bend = self.shapes.slopes(alpha)
        d_alpha = alpha * (slope - by_alpha)
        hessian = [
            [d_alpha + alpha * alpha * bend, alpha * up],
            [alpha * up, -alpha * up_bend - down_bend],
        ]
        value = self.shapes.value(alpha) - alpha * by_alpha - by_size
        return value, np.array([d_alpha, alpha * up - down]), np.array(hessian)

    def _grid(self, below: float) -> tuple[Array, Array, Array]:
        """Return log rates to scan, their odds, and the α that balances each.

        That α solves the likelihood equation for r, which every local maximum must
        satisfy. So the search has one dimension, whatever is free.
        """
        if "rate" in self.fixed:
            log_rate = np.log([self.fixed["rate"]])
        else:
            # With few terms a finer scan costs less than the Newton step it saves.
            spacing = min(1.0, 0.45 + self.n_terms / 600)
            low, high = math.log(self.lowest) - below, math.log(self.highest) + REACH
            log_rate = np.arange(low, high, spacing)
        odds = self._odds(log_rate)
        prior_share = 1 / (1 + odds)
        balanced = prior_share.dot(self.sized) / (odds * prior_share).dot(self.units)
        return log_rate, odds, balanced

    def _scan(self) -> tuple[Array, Array]:
        """Return points along a curve through all the peaks, and the heights there."""
        # A peak has r ≈ α T / k.
        log_rate, odds, alpha = self._grid(2 + math.log1p(greatest(self.sizes)))
        if "alpha" in self.fixed:
            alpha = np.full(alpha.size, self.fixed["alpha"])
        points = np.array([np.log(alpha), log_rate])
        if "alpha" in self.fixed or self.total_size > 1e6:
            return points.T, self._heights(points[0], odds)
        # The textbook form takes one log per term, and its digits suffice here.
        logs = np.log1p(odds)
        by_size = logs.dot(self.sized) + self.total_size * log_rate
        shapes = self.shapes.rough_value(alpha[:, None])
        return points.T, shapes - alpha * logs.dot(self.units) - by_size

    def _ends(self) -> dict[str, int]:
        """Return the limits to which the scan's ends point, and which end does."""
        return dict.fromkeys(self.reachable, -1)

    def starts(self) -> list[Array]:
        curve, heights = self._scan()
        found, nearly_best = peaks(heights), greatest(heights) - 0.01 - self.rounding
        starts = [vertex(curve, heights, i) for i in found]
        for name, end in self._ends().items():
            if end % heights.size in found or heights[end] > nearly_best:
                starts.append(self.moved(curve[end], name))
        return starts

    def resolves(self, point: Array) -> bool:
        return bool(min(math.exp(point[0]), self._mean_k(point)) < self.sharpest)
