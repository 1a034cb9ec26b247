"""The likelihood that the conjugate update gives every model.

A unit with statistics ``k`` and ``T`` contributes, up to a constant,

    -log B(α, k) - α log(1 + T/r) - k log(1 + r/T),

where r is the prior's rate. Here ``k = size * v``, so that v can be fitted too.
"""

import math
from typing import ClassVar

import numpy as np
from scipy.special import digamma, gammaln

from ..special import Array, Real, log_beta, trigamma
from .base import LOG_INFINITE, Likelihood, peaks
from .condense import condense_positive, tally

# A peak further than this from the data, in log r, is no better than the limit.
_REACH = 11.0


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
    limits: ClassVar = {"alpha": (1, 1, 0), "v": (0, -1, 1)}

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
        self.fixed, self.within = fixed, within
        n_units = (
            max(np.size(size), np.size(total)) if weights is None else weights.sum()
        )
        self.sizes, self.counts, size_width = tally(size, n_units, step)
        self.observations = self.counts @ self.sizes
        self.lowest = np.min(total)
        if self.lowest == 0:
            # A zero is a tie with the origin. Far enough down, any value acts the same.
            self.lowest = np.min(total, where=total > 0, initial=np.inf)
            total = np.maximum(total, self.lowest * 1e-18)
            self.floor = math.log(self.lowest) - 2 * _REACH

        # Row 0 of the weights counts units, and row 1 adds up their sizes.
        if np.ndim(total) == 0:
            self.totals, width = np.array([total]), 0.0
            self.weights = np.array([[n_units], [self.observations]])
        else:
            self.totals, units, width = condense_positive(total, weights, step)
            if np.ndim(size) == 0 or not width:
                self.weights = np.array([units, units * size])
            else:
                more, sized, _ = condense_positive(total, size, step)
                self.totals = np.concatenate([self.totals, more])
                self.weights = np.zeros((2, self.totals.size))
                self.weights[0, : units.size], self.weights[1, units.size :] = (
                    units,
                    sized,
                )
        self.width = max(width, size_width)
        self.mean_size = self.observations / n_units
        self.n_terms = self.totals.size + self.sizes.size

    def _logs(self, odds: Array) -> tuple[Real, Real]:
        """Return the sums that multiply -α and -v, given ``T / r`` for each unit."""
        return np.log1p(odds) @ self.weights[0], np.log1p(1 / odds) @ self.weights[1]

    def _value(self, alpha: Real, v: Real, logs: tuple[Real, Real]) -> Real:
        k = np.multiply.outer(v, self.sizes)
        value = (
            -log_beta(alpha[..., None], k) @ self.counts - alpha * logs[0] - v * logs[1]
        )
        if self.within:
            shares = gammaln(k) @ self.counts - self.observations * gammaln(v)
            value += shares + v * self.within
        return value

    def value(self, points: Array) -> Array:
        alpha, rate, v = np.exp(points)
        return self._value(alpha, v, self._logs(self.totals / rate[:, None]))

    def derivatives(self, point: Array) -> tuple[float, Array, Array]:
        alpha, rate, v = np.exp(point)
        odds = self.totals / rate
        logs = self._logs(odds)
        prior_share = 1 / (1 + odds)
        data_share = odds * prior_share
        pull_up = alpha * (data_share @ self.weights[0])
        pull_down = v * (prior_share @ self.weights[1])
        spread = self.weights @ (prior_share * data_share)

        k = v * self.sizes
        psi, psi_1 = digamma(alpha + k), trigamma(alpha + k)
        d_alpha = alpha * ((psi - digamma(alpha)) @ self.counts - logs[0])
        dd_alpha = d_alpha + alpha**2 * ((psi_1 - trigamma(alpha)) @ self.counts)
        d_v = dd_v = cross = 0.0
        if "v" not in self.fixed:
            mass = k * self.counts
            d_v = (psi - digamma(v)) @ mass + v * (self.within - logs[1])
            dd_v = d_v + (k * psi_1 - v * trigamma(v)) @ mass
            cross = alpha * (psi_1 @ mass)
        hessian = [
            [dd_alpha, pull_up, cross],
            [pull_up, -alpha * spread[0] - v * spread[1], -pull_down],
            [cross, -pull_down, dd_v],
        ]
        gradient = [d_alpha, pull_up - pull_down, d_v]
        return self._value(alpha, v, logs), np.array(gradient), np.array(hessian)

    def _grid(self) -> Array:
        """Return the log rates to scan, ending with the limits that can be reached."""
        if "rate" in self.fixed:
            return np.log([self.fixed["rate"]])
        below = _REACH
        if "v" in self.fixed:
            below = 3 + math.log1p(self.fixed["v"] * self.sizes.max())
        low, high = math.log(self.lowest) - below, math.log(self.totals.max()) + _REACH
        first = [low - LOG_INFINITE] * self.can_reach("v")
        last = [high + LOG_INFINITE] * self.can_reach("alpha")
        return np.concatenate([first, np.arange(low, high), last])

    def _best_v(self, ratio: Array, logs: tuple[Real, Real]) -> Array:
        """Solve for v, given ``α = ratio * v``, by a fast fixed-point iteration."""
        c, j = ratio[:, None], self.sizes
        balance = (c * np.log1p(j / c) + j * np.log1p(c / j)) @ self.counts
        deviance = ratio * logs[0] + logs[1] - balance
        deviance -= self.within + (j * np.log(j)) @ self.counts
        deviance = np.maximum(deviance, 1e-14 * balance)
        v = self.observations / (2 * deviance)
        for _ in range(4):
            gaps = self.counts.sum() * _scaled_gap(ratio * v)
            gaps += self.observations * _scaled_gap(v)
            v = (gaps - _scaled_gap((c + j) * v[:, None]) @ self.counts) / deviance
        return v

    def starts(self) -> list[Array]:
        """Scan the curve on which every local maximum lies.

        The likelihood equation for r gives ``α / v`` in closed form, so the search
        has one dimension whatever is free.
        """
        log_rate = self._grid()
        odds = np.multiply.outer(np.exp(-log_rate), self.totals)
        prior_share = 1 / (1 + odds)
        ratio = (prior_share @ self.weights[1]) / (
            (odds * prior_share) @ self.weights[0]
        )
        logs = self._logs(odds)
        ones = np.ones(log_rate.size)
        if "v" in self.fixed:
            v = self.fixed["v"] * ones
        elif "alpha" in self.fixed:
            v = self.fixed["alpha"] / ratio
        else:
            v = self._best_v(ratio, logs)
        alpha = self.fixed["alpha"] * ones if "alpha" in self.fixed else ratio * v
        heights = self._value(alpha, v, logs)
        curve = np.array([np.log(alpha), log_rate, np.log(v)]).T

        starts = []
        for i in peaks(heights):
            if i == len(curve) - 1 and self.can_reach("alpha"):
                starts.append(self.moved(curve[i], "alpha"))
            elif i == 0 and self.can_reach("v"):
                starts.append(self.moved(curve[i], "v"))
            else:
                starts.append(_vertex(curve, heights, i))
        return starts

    def resolves(self, point: Array) -> bool:
        alpha, v = math.exp(point[0]), math.exp(point[2])
        sharpness = min(alpha, v * self.mean_size)
        return bool(sharpness * self.width**3 < 0.1)

    def straighten(self, points: Real, *, undo: bool = False) -> Real:
        # Without replicates the data fix 1/α + 1/v well, and α/v hardly at all.
        if self.within or "alpha" in self.fixed or "v" in self.fixed:
            return points
        first, log_rate, last = points
        if undo:
            lifts = np.logaddexp(0, last), np.logaddexp(0, -last)
            return np.array([first + lifts[0], log_rate, first + lifts[1]])
        return np.array([-np.logaddexp(-first, -last), log_rate, first - last])


def _vertex(curve: Array, heights: Array, i: int) -> Array:
    """Improve a peak of the scan by the parabola through it and its neighbours."""
    if not 1 < i < len(curve) - 2:
        return curve[i]
    before, at, after = heights[i - 1 : i + 2]
    t = (after - before) / (2 * (2 * at - before - after))
    return curve[i] + [t * (t - 1) / 2, t * (t + 1) / 2] @ (
        curve[[i - 1, i + 1]] - curve[i]
    )
