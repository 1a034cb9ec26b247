"""The likelihood of the uniform model, whose data also cut the posterior off.

A unit of j observations, of which the largest is M, contributes

    log Γ(α + j) - log Γ(α) - j log r + log P(α + j, r / M).

The point prior at the largest value is always a local maximum, and there is often
another at a finite α.
"""

import math
from typing import ClassVar

import numpy as np

from ..incomplete_gamma import log_gammainc
from ..special import Array, Real, log_gamma_kernel, log_gamma_ratio
from .base import LOG_INFINITE, Likelihood, peaks
from .condense import SMALL, condense, tally

_NUDGE = 2e-4  # The step in log α for differences, as P has no handy derivative in α.
_NUDGES = np.array([[-_NUDGE], [0.0], [_NUDGE]])


class UniformLikelihood(Likelihood):
    """The log-likelihood of ``(α, r)``."""

    names = ("alpha", "rate")
    limits: ClassVar = {"alpha": (1, 1)}

    def __init__(
        self, size: Real, largest: Array, fixed: dict[str, float], step: float
    ) -> None:
        self.fixed = fixed
        self.sizes, self.counts, _ = tally(size, largest.size, step)
        self.observations = self.sizes @ self.counts
        self.top, self.bottom = largest.max(), largest.min()
        if self.bottom == 0:
            self.bottom = largest.min(where=largest > 0, initial=np.inf)
            self.floor = math.log(self.bottom) - 10
            largest = np.maximum(largest, self.bottom * 1e-8)
        self.size, self.largest, self.weights = size, largest, np.ones(largest.size)
        if largest.size > SMALL:
            self.size, self.largest, self.weights = self._condensed(size, largest, step)
        self.n_terms = self.largest.size

    def _condensed(
        self, size: Real, largest: Array, step: float
    ) -> tuple[Real, Array, Array]:
        """Condense the units of each size, most finely just under the largest value."""
        margin = 1 / self.observations

        def transform(x: Real) -> Real:
            return np.log(self.top / x - (1 - margin))

        extremes = largest.min(), self.top
        if np.ndim(size) == 0:
            points, weights, _ = condense(largest, None, transform, extremes, 2 * step)
        else:
            distinct = np.unique(size)
            parts = [
                condense(largest[size == j], None, transform, extremes, 2 * step)[:2]
                for j in distinct
            ]
            points, weights = np.hstack(parts)
            size = np.repeat(distinct, [len(part[0]) for part in parts])
        return size, self.top / np.maximum(np.exp(points) + 1 - margin, 1), weights

    def _terms(self, log_alpha: Array, log_rate: Array) -> tuple[Array, Array, Array]:
        """Return the value and two derivatives in log r, at a column of points."""
        alpha = np.exp(log_alpha)
        shape, cut = alpha + self.size, np.exp(log_rate) / self.largest
        log_kept = log_gammainc(shape, cut)
        hazard = np.exp(log_gamma_kernel(shape, cut) - log_kept)
        value = (
            log_gamma_ratio(alpha, self.sizes) - self.sizes * log_rate
        ) @ self.counts
        return (
            value + log_kept @ self.weights,
            hazard @ self.weights - self.observations,
            (hazard * (shape - cut - hazard)) @ self.weights,
        )

    def value(self, points: Array) -> Array:
        return self._terms(*points[:, :, None])[0]

    def derivatives(self, point: Array) -> tuple[float, Array, Array]:
        if point[0] >= LOG_INFINITE:
            return -self.observations * math.log(self.top), np.zeros(2), -np.eye(2)
        # Differences are taken along the ridge r ∝ α, where the surface is smoothest.
        values, slopes, curves = self._terms(point[0] + _NUDGES, point[1] + _NUDGES)
        (before, value, after), d_rate, dd_rate = values, slopes[1], curves[1]
        d_ridge = (after - before) / (2 * _NUDGE)
        dd_ridge = (after - 2 * value + before) / _NUDGE**2
        cross = (slopes[2] - slopes[0]) / (2 * _NUDGE) - dd_rate
        hessian = [[dd_ridge - 2 * cross - dd_rate, cross], [cross, dd_rate]]
        return value, np.array([d_ridge - d_rate, d_rate]), np.array(hessian)

    def starts(self) -> list[Array]:
        """Scan α, solving for r at each by a few Newton steps taken all together."""
        if "rate" in self.fixed:
            alpha = self.fixed.get("alpha", max(self.fixed["rate"] / self.top, 0.1))
            return [np.log([alpha, self.fixed["rate"]])]
        if "alpha" in self.fixed:
            log_alpha = np.log([self.fixed["alpha"]])
        else:
            log_alpha = np.arange(-2.0, 2 * math.log(self.observations), 1.25)
        alpha = np.exp(log_alpha)

        # θ sits where a share of the data above it matches the prior's spread.
        order = np.argsort(-self.largest)
        share = 0.45 / (0.6 + np.sqrt(alpha)) / self.sizes.mean() ** 0.5
        above = np.cumsum(self.weights[order])
        log_theta = np.interp(share * above[-1], above, np.log(self.largest[order]))
        log_rate = log_alpha + log_theta
        for _ in range(2):
            heights, slope, curve = self._terms(log_alpha[:, None], log_rate[:, None])
            # The log of the summed hazard is nearly linear in log r.
            hazard = slope + self.observations
            step = np.log(self.observations / hazard) * hazard / curve
            reach = 2 / np.sqrt(alpha)
            step = np.minimum(np.maximum(np.nan_to_num(step), -reach), reach)
            log_rate += step
            heights += slope * step / 2
        points = np.array([log_alpha, log_rate]).T
        if "alpha" in self.fixed:
            return list(points)
        limit = np.array([LOG_INFINITE, LOG_INFINITE + math.log(self.top)])
        return [limit] + [points[i] for i in peaks(heights) if i < len(points) - 1]

    def resolves(self, point: Array) -> bool:
        return True

    def moved(self, point: Array, limit: str, target: float = LOG_INFINITE) -> Array:
        if target < LOG_INFINITE:
            return super().moved(point, limit, target)
        return np.array([target, target + math.log(self.top)])
