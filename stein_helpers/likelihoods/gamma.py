"""The likelihood that the conjugate update gives every model.

A unit with statistics ``k`` and ``T`` contributes, up to a constant,

    -log B(α, k) - α log(1 + T/r) - k log(1 + r/T),

where r is the prior's rate. Here ``k = size * v``, so that v can be fitted too.
"""

import math
from typing import ClassVar

import numpy as np
from scipy.special import digamma, gammaln

from ..special import Array, Real, is_array, log_beta, plain_log_beta, trigamma
from .base import Likelihood, peaks, vertex
from .condense import condense_positive, tally

# A peak further than this from the data, in log r, is no better than the limit.
_REACH = 10.0


def _scaled_gap(shape: Real) -> Real:
    """Return ``a (log a - ψ(a))``, which falls from 1 to its limit of 1/2."""
    shape = np.minimum(shape, 1e6)
    return shape * (np.log(shape) - digamma(shape))


class GammaLikelihood(Likelihood):
    """The log-likelihood of ``(α, r, v)``.

    Parameters
    ----------
    size, total
        Each unit's ``k / v`` and ``T``: arrays, or one number for all units.
    within
        For a free v with groups: the sum, over observations, of the log of each one's
        share of its unit's T. It says how alike the replicates are.
    weights
        How many units each entry of ``total`` stands for.
    """

    names = ("alpha", "rate", "v")
    limits: ClassVar = {"alpha": {"alpha": 1, "rate": 1}, "v": {"v": 1, "rate": -1}}

    def __init__(
        self,
        size: Real,
        total: Real,
        fixed: dict[str, float],
        step: float,
        *,
        within: float = 0.0,
        weights: Array | None = None,
    ) -> None:
        super().__init__(fixed)
        self.within = within
        self.n_units = (
            (total if is_array(total) else size).size
            if weights is None
            else weights.sum()
        )
        self.sizes, self.counts, _, self.width = tally(size, self.n_units, step)
        self.observations = self.counts.dot(self.sizes)
        if is_array(total):
            self._condense(size, total, weights, step)
        else:
            self.lowest = self.highest = total
            self.totals, self.units, self.sized = np.array(
                [[total], [self.n_units], [self.observations]]
            )
        self.n_terms = self.totals.size + self.sizes.size

    def _condense(
        self, size: Real, total: Array, weights: Array | None, step: float
    ) -> None:
        """Keep values of T, how many units each stands for, and their summed sizes."""
        exponential = not is_array(size) and self.fixed.get("v", 0) * size == 1
        total, bottom, self.lowest, self.highest = self.lift_zeros(
            total, flat=exponential
        )
        self.totals, self.units, sized, width = condense_positive(
            total,
            (bottom, self.highest),
            step,
            weights=weights,
            sizes=size if is_array(size) else None,
        )
        self.sized = self.units * size if sized is None else sized
        self.width = max(width, self.width)

    def _sums(self, rate: Real) -> tuple[Real, Real, Array, Array]:
        """Return the sums that multiply -α and -v, and two shares for each unit.

        The shares are those of the prior and of the data in the rate ``r + T``.
        """
        odds = self.totals / rate
        prior_share = 1 / (1 + odds)
        by_alpha, by_v = (
            np.log1p(odds).dot(self.units),
            np.log1p(1 / odds).dot(self.sized),
        )
        return by_alpha, by_v, prior_share, odds * prior_share

    def _value(
        self, alpha: Real, v: Real, by_alpha: Real, by_v: Real, log_betas: Array
    ) -> Real:
        value = -log_betas.dot(self.counts) - alpha * by_alpha - v * by_v
        if self.within:
            shares = gammaln(np.multiply.outer(v, self.sizes)).dot(self.counts)
            value += shares - self.observations * gammaln(v) + v * self.within
        return value

    def value(self, points: Array) -> Array:
        alpha, rate, v = np.exp(points)
        log_betas = log_beta(alpha[:, None], v[:, None] * self.sizes)
        return self._value(alpha, v, *self._sums(rate[:, None])[:2], log_betas)

    def derivatives(self, point: Array) -> tuple[float, Array, Array]:
        alpha, rate, v = np.exp(point).tolist()
        by_alpha, by_v, prior_share, data_share = self._sums(rate)
        pull_up = alpha * data_share.dot(self.units)
        pull_down = v * prior_share.dot(self.sized)
        product = prior_share * data_share
        dd_rate = -alpha * product.dot(self.units) - v * product.dot(self.sized)

        k = v * self.sizes
        psi, psi_1 = digamma(alpha + k), trigamma(alpha + k)
        d_alpha = alpha * ((psi - digamma(alpha)).dot(self.counts) - by_alpha)
        dd_alpha = d_alpha + alpha * alpha * (psi_1 - trigamma(alpha)).dot(self.counts)
        d_v = dd_v = cross = 0.0
        if "v" not in self.fixed:
            mass = k * self.counts
            d_v = (psi - digamma(v)).dot(mass) + v * (self.within - by_v)
            dd_v = d_v + (k * psi_1 - v * trigamma(v)).dot(mass)
            cross = alpha * psi_1.dot(mass)
        hessian = [
            [dd_alpha, pull_up, cross],
            [pull_up, dd_rate, -pull_down],
            [cross, -pull_down, dd_v],
        ]
        value = self._value(alpha, v, by_alpha, by_v, log_beta(alpha, k))
        return value, np.array([d_alpha, pull_up - pull_down, d_v]), np.array(hessian)

    def _grid(self) -> Array:
        """Return the log rates to scan. A peak has ``r ≈ α T / k``."""
        if "rate" in self.fixed:
            return np.log([self.fixed["rate"]])
        below = _REACH
        if "v" in self.fixed:
            below = 2 + math.log1p(self.fixed["v"] * self.sizes.max())
        elif self.within:
            rough_v = self.observations / max(self._within_deviance(), 1e-20)
            below += math.log1p(rough_v * self.sizes.max())
        # With few terms a finer scan costs less than the Newton step that it saves.
        spacing = min(1.0, 0.45 + self.n_terms / 600)
        low, high = math.log(self.lowest) - below, math.log(self.highest) + _REACH
        return np.arange(low, high, spacing)

    def _within_deviance(self) -> float:
        """Return how far replicates are from equal shares of T: 0 if there are none."""
        return -self.within - (self.sizes * np.log(self.sizes)).dot(self.counts)

    def _best_v(self, ratio: Array, by_alpha: Array, by_v: Array) -> Array:
        """Solve the likelihood equation along ``α = ratio * v``.

        With ``h`` for ``_scaled_gap`` it reads ``v D = Σ [h(α) + j h(v) - h(α + j v)]``
        over units of size j, where the deviance D is free of v. As h hardly varies,
        a few rounds of substitution settle it.
        """
        c, j = ratio[:, None], self.sizes
        least = (c * np.log1p(j / c) + j * np.log1p(c / j)).dot(self.counts)
        deviance = ratio * by_alpha + by_v - least + self._within_deviance()
        deviance = np.maximum(deviance, 1e-14 * least)
        v = self.observations / (2 * deviance)
        for _ in range(3):
            own = self.n_units * _scaled_gap(
                ratio * v
            ) + self.observations * _scaled_gap(v)
            v = (own - _scaled_gap((c + j) * v[:, None]).dot(self.counts)) / deviance
        return v

    def _scan(self) -> tuple[Array, Array]:
        """Return points along the curve of the likelihood equation for r, and heights.

        That equation gives ``α / v`` in closed form, and every local maximum satisfies
        it. So the search has one dimension, whatever is free.
        """
        log_rate = self._grid()
        by_alpha, by_v, prior_share, data_share = self._sums(np.exp(log_rate)[:, None])
        ratio = prior_share.dot(self.sized) / data_share.dot(self.units)
        v: Real
        if "v" in self.fixed:
            v = self.fixed["v"]
        elif "alpha" in self.fixed:
            v = self.fixed["alpha"] / ratio
        else:
            v = self._best_v(ratio, by_alpha, by_v)
        alpha = (
            np.full(ratio.size, self.fixed["alpha"])
            if "alpha" in self.fixed
            else ratio * v
        )
        # The plain formula is quicker, and enough to rank peaks while k is moderate.
        moderate = self.fixed.keys() == {"v"} and v * self.observations < 1e6
        formula = plain_log_beta if moderate else log_beta
        log_betas = formula(alpha[:, None], np.multiply.outer(v, self.sizes))
        curve = np.empty((ratio.size, 3))
        curve[:, 0], curve[:, 1], curve[:, 2] = np.log(alpha), log_rate, np.log(v)
        return curve, self._value(alpha, v, by_alpha, by_v, log_betas)

    def starts(self) -> list[Array]:
        curve, heights = self._scan()
        found, nearly_best = peaks(heights), heights.max() - 0.01
        starts = [vertex(curve, heights, i) for i in found]
        # An end of the scan points to a limit. Replicates that differ rule out v's.
        for name in self.reachable:
            end = 0 if name == "v" else len(curve) - 1
            if (end in found or heights[end] > nearly_best) and not (
                name == "v" and self.within
            ):
                starts.append(self.moved(curve[end], name))
        return starts

    def resolves(self, point: Array) -> bool:
        mean_k = math.exp(point[2]) * self.observations / self.n_units
        return bool(min(math.exp(point[0]), mean_k) * self.width**3 < 0.1)

    def straighten(self, points: Array, *, undo: bool = False) -> Array:
        if self.within or "alpha" in self.fixed or "v" in self.fixed:
            return super().straighten(points, undo=undo)
        # Without replicates the data fix 1/α + 1/v well, and α/v hardly at all.
        if undo:
            both, level, ratio = points
            log_alpha, log_v = both + np.logaddexp(0, [ratio, -ratio])
            return super().straighten(np.array([log_alpha, level, log_v]), undo=True)
        log_alpha, level, log_v = super().straighten(points)
        return np.array([-np.logaddexp(-log_alpha, -log_v), level, log_alpha - log_v])
