"""The likelihood of the uniform model, whose data also cut the posterior off.

A unit of j observations, of which the largest is M, contributes

    log Γ(α + j) - log Γ(α) - j log r + log P(α + j, r / M).

The point prior at the largest value is always a local maximum, and there is often
another at a finite α.
"""

import math
from typing import ClassVar

import numpy as np
from scipy.special import gammainc, gammaln

from ..incomplete_gamma import log_gammainc
from ..special import Array, Real, is_array, log_gamma_kernel, log_gamma_ratio
from .base import LOG_INFINITE, Likelihood, peaks, vertex
from .condense import SMALL, condense, tally

_NUDGE = 2e-4  # The step in log α for differences, as P has no handy derivative in α.
_NUDGES = np.array([[-_NUDGE], [0.0], [_NUDGE]])


class UniformLikelihood(Likelihood):
    """The log-likelihood of ``(α, r)``."""

    names = ("alpha", "rate")
    limits: ClassVar = {"alpha": {"alpha": 1, "rate": 1}}

    def __init__(
        self, size: Real, largest: Array, fixed: dict[str, float], step: float
    ) -> None:
        super().__init__(fixed)
        self.sizes, self.counts, *_ = tally(size, largest.size, step)
        self.observations = self.sizes.dot(self.counts)
        largest, bottom, _, self.top = self.lift_zeros(largest, flat=True)
        if largest.size > SMALL:
            size, largest, weights = self._condensed(size, largest, bottom, 2 * step)
        else:
            weights = np.ones(largest.size)
        self.size, self.largest, self.weights = size, largest, weights
        self.n_terms = largest.size

    def _condensed(
        self, size: Real, largest: Array, bottom: float, step: float
    ) -> tuple[Real, Array, Array]:
        """Condense the units of each size, most finely just under the largest value."""
        margin = 1 / self.observations

        def part(values: Array) -> tuple[Array, Array]:
            return condense(
                values,
                lambda x: np.log(self.top / x - (1 - margin)),
                (bottom, self.top),
                step,
            )[:2]

        if is_array(size):
            distinct = np.unique(size)
            parts = [part(largest[size == j]) for j in distinct]
            points, weights = np.hstack(parts)
            size = np.repeat(distinct, [len(points) for points, _ in parts])
        else:
            points, weights = part(largest)
        return size, self.top / np.maximum(np.exp(points) + (1 - margin), 1), weights

    def _terms(self, log_alpha: Array, log_rate: Array) -> tuple[Array, Array, Array]:
        """Return the value and two derivatives in log r, at a column of points."""
        alpha = np.exp(log_alpha)
        shape, cut = alpha + self.size, np.exp(log_rate) / self.largest
        log_kept = log_gammainc(shape, cut)
        hazard = np.exp(log_gamma_kernel(shape, cut) - log_kept)
        whole = log_gamma_ratio(alpha, self.sizes) - self.sizes * log_rate
        return (
            whole.dot(self.counts) + log_kept.dot(self.weights),
            hazard.dot(self.weights) - self.observations,
            (hazard * (shape - cut - hazard)).dot(self.weights),
        )

    def value(self, points: Array) -> Array:
        return self._terms(*points[:, :, None])[0]

    def derivatives(self, point: Array) -> tuple[float, Array, Array]:
        if point[0] >= LOG_INFINITE:
            return (
                -self.observations * math.log(self.top),
                np.zeros(2),
                np.zeros((2, 2)),
            )
        # Differences are taken along the ridge r ∝ α, where the surface is smoothest.
        values, slopes, curves = self._terms(point[0] + _NUDGES, point[1] + _NUDGES)
        (before, value, after), d_rate, dd_rate = values.tolist(), slopes[1], curves[1]
        d_ridge = (after - before) / (2 * _NUDGE)
        dd_ridge = (after - 2 * value + before) / _NUDGE**2
        cross = (slopes[2] - slopes[0]) / (2 * _NUDGE) - dd_rate
        hessian = [[dd_ridge - 2 * cross - dd_rate, cross], [cross, dd_rate]]
        return value, np.array([d_ridge - d_rate, d_rate]), np.array(hessian)

    def _sketch(self) -> tuple[Real, Array, Array]:
        """Return a few blocks of units, largest first: their j, log M and count.

        Blocks grow from single units at both ends, as the extremes matter most.
        """
        order = self.largest.argsort()[::-1]
        weights = self.weights[order]
        above = weights.cumsum() - weights / 2
        block = np.floor(2 * np.log(above / (above[-1] + weights[-1] - above)))
        block = (block - block[0]).astype(np.intp)
        count = np.bincount(block, weights)
        used = count > 0

        def average(values: Array) -> Real:
            return np.bincount(block, weights * values[order])[used] / count[used]

        size = average(self.size) if is_array(self.size) else self.size
        return size, average(np.log(self.largest)), count[used]

    def _first_guess(self, alpha: Array, log_largest: Array, count: Array) -> Array:
        """Guess log θ at each α. The constants are rules of thumb: Newton follows."""
        # The narrower the prior, the fewer units have a largest value above θ.
        share = 0.45 / (0.6 + np.sqrt(alpha)) * (count.sum() / self.observations) ** 0.5
        guess = np.interp(share * count.sum(), count.cumsum() - count / 2, log_largest)
        # But the top unit must stay within the prior's reach, or P underflows.
        reach = np.minimum(self.observations / alpha, 8 / np.sqrt(alpha)) * (
            1 + 9 / alpha
        )
        return np.maximum(guess, log_largest[0] - reach)

    def _profile(self, log_alpha: Array) -> tuple[Array, Array]:
        """Return roughly the best log r at each α, and the height there."""
        size, log_largest, count = self._sketch()
        alpha = np.exp(log_alpha)
        shape, longest = alpha[:, None] + size, 3 / np.sqrt(alpha)
        log_rate = log_alpha + self._first_guess(alpha, log_largest, count)
        log_gamma = gammaln(shape)
        for _ in range(2):
            log_cut = log_rate[:, None] - log_largest
            cut = np.exp(log_cut)
            log_kept = np.log(gammainc(shape, cut))
            hazard = np.exp(shape * log_cut - cut - log_gamma - log_kept)
            total, at = hazard.dot(count), log_rate
            # The log of the summed hazard is nearly linear in log r: a Newton step.
            step = np.log(total / self.observations) * total
            step /= (hazard * (cut + hazard - shape)).dot(count)
            step = np.fmax(np.fmin(step, longest), -longest)
            log_rate = at + step
        heights = (log_gamma + log_kept).dot(count) - count.sum() * gammaln(alpha)
        heights -= self.observations * at
        return log_rate, np.fmax(
            heights + (total - self.observations) * step / 2, -np.inf
        )

    def starts(self) -> list[Array]:
        """Scan α, and keep the peaks that come near the highest."""
        if "rate" in self.fixed:
            alpha = self.fixed.get("alpha", max(self.fixed["rate"] / self.top, 0.1))
            return [np.log([alpha, self.fixed["rate"]])]
        if "alpha" in self.fixed:
            log_alpha = np.log([self.fixed["alpha"]])
            return [np.concatenate([log_alpha, self._profile(log_alpha)[0]])]
        # A prior narrower than the gaps between the top values is as good as a point.
        log_alpha = np.arange(-3.5, min(2 * math.log(self.observations), 20))
        log_rate, heights = self._profile(log_alpha)
        curve = np.array([log_alpha, log_rate]).T
        limit = self.moved(curve[-1], "alpha")
        at_limit = -self.observations * math.log(self.top)
        # With zeros, the start of the scan is the foot of their spike, not a peak.
        spike = self.floor > -math.inf
        found = [i for i in peaks(heights) if spike <= i < len(curve) - 1]
        if spike and not found and heights[len(curve) // 3 :].max() > at_limit:
            return []  # The whole profile is the spike's slope, and dwarfs the limit.
        least = max([at_limit, *heights[found]]) - 0.5 - 0.01 * self.observations
        starts = [vertex(curve, heights, i) for i in found if heights[i] > least]
        return [*starts, limit] if at_limit > least else starts

    def resolves(self, point: Array) -> bool:
        return True

    def moved(self, point: Array, limit: str, target: float = LOG_INFINITE) -> Array:
        if target < LOG_INFINITE:
            return super().moved(point, limit, target)
        return np.array([target, target + math.log(self.top)])
