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
from ..special import INFINITE, Array, Real, greatest, is_array, log_gamma_kernel
from .base import LOG_INFINITE, Likelihood, peaks, vertex
from .condense import SMALL, condense, tally
from .shape_terms import shape_terms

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
        self.n_units = largest.size
        self.observations = float(self.sizes.dot(self.counts))
        #: How far a height of the scan may be from the truth.
        self._margin = 0.5 + 0.01 * self.observations
        # A prior narrower than the gaps between the top values is as good as a point.
        self._last_log_alpha = min(2 * math.log(self.observations), 20)
        self.shapes = shape_terms(self.sizes, self.counts)
        largest, bottom, _, self.top = self.lift_zeros(largest, flat=True)
        self._has_zeros = self.floor > -math.inf
        self.sharpest = math.inf
        if largest.size > SMALL:
            size, largest, weights = self._condensed(size, largest, bottom, step)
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
            points, weights, _, sharpest = condense(
                values,
                lambda x: np.log(self.top / x - (1 - margin)),
                (bottom, self.top),
                step,
            )
            self.sharpest = min(sharpest, self.sharpest)
            return points, weights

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
        whole = self.shapes.value(alpha) - self.observations * log_rate[:, 0]
        return (
            whole + log_kept.dot(self.weights),
            hazard.dot(self.weights) - self.observations,
            (hazard * (shape - cut - hazard)).dot(self.weights),
        )

    def value(self, points: Array) -> Array:
        return self._terms(*points[:, :, None])[0]

    def derivatives(self, point: Array) -> tuple[float, Array, Array]:
        if point[0] >= LOG_INFINITE:
            value = self.shapes.value(INFINITE) - self.observations * point[1]
            return value, np.zeros(2), np.zeros((2, 2))
        # Differences are taken along the ridge r ∝ α, where the surface is smoothest.
        values, slopes, curves = self._terms(point[0] + _NUDGES, point[1] + _NUDGES)
        (before, value, after), dd_rate = values.tolist(), curves.item(1)
        earlier, d_rate, later = slopes.tolist()
        d_ridge = (after - before) / (2 * _NUDGE)
        dd_ridge = (after - 2 * value + before) / _NUDGE**2
        cross = (later - earlier) / (2 * _NUDGE) - dd_rate
        hessian = [[dd_ridge - 2 * cross - dd_rate, cross], [cross, dd_rate]]
        return value, np.array([d_ridge - d_rate, d_rate]), np.array(hessian)

    def _sketch(self) -> tuple[Real, Array, Array]:
        """Return a few blocks of units, largest first: their j, log M and count.

        Blocks grow from single units at both ends, as the extremes matter most.
        """
        order = self.largest.argsort()[::-1]
        weights = self.weights[order]
        above = np.add.accumulate(weights) - weights / 2
        logits = np.log(above / (self.n_units - above))
        block = (2 * (logits - logits[0])).astype(np.intp)
        count = np.bincount(block, weights)
        (used,) = count.nonzero()
        count = count[used]

        def average(values: Array) -> Real:
            return np.bincount(block, weights * values[order])[used] / count

        size = average(self.size) if is_array(self.size) else self.size
        return size, average(np.log(self.largest)), count

    def _first_guess(self, alpha: Array, log_largest: Array, count: Array) -> Array:
        """Guess log θ at each α. The constants are rules of thumb: Newton follows."""
        # The narrower the prior, the fewer units have a largest value above θ.
        root = np.sqrt(alpha)
        above = 0.45 * self.n_units / (0.6 + self.n_units / self.observations * root)
        guess = np.interp(above, np.add.accumulate(count) - count / 2, log_largest)
        # But the top unit must stay within the prior's reach.
        reach = np.minimum(self.observations / alpha, 8 / root) * (1 + 9 / alpha)
        return np.maximum(guess, log_largest[0] - reach)

    def _profile(self, log_alpha: Array) -> tuple[Array, Array]:
        """Return a point for each α, with roughly its best r, and the heights there."""
        size, log_largest, count = self._sketch()
        alpha = np.exp(log_alpha)
        shape, longest = alpha[:, None] + size, 3 / np.sqrt(alpha)
        log_rate = log_alpha + self._first_guess(alpha, log_largest, count)
        log_gamma, own = gammaln(shape), self.n_units * gammaln(alpha)
        # For large groups P underflows at the peak too, not just where it is no loss.
        deep = greatest(self.sizes) > 10
        # With zeros, more steps would slide down their spike, and miss any peak.
        for _ in range(2 if self._has_zeros else 8):
            log_cut = log_rate[:, None] - log_largest
            cut = np.exp(log_cut)
            log_p = log_gammainc(shape, cut) if deep else np.log(gammainc(shape, cut))
            log_kept = log_p + log_gamma
            hazard = np.exp(shape * log_cut - cut - log_kept)
            total = hazard.dot(count)
            # The log of the summed hazard is nearly linear in log r: a Newton step.
            step = np.log(total / self.observations) * total
            step /= (hazard * (cut + hazard - shape)).dot(count)
            step = np.fmax(np.fmin(step, longest), -longest)
            gain = (total - self.observations) * step / 2
            heights = log_kept.dot(count) - own - self.observations * log_rate + gain
            log_rate, heights = log_rate + step, np.fmax(heights, -np.inf)
            # The steps need to be short only where the height is close to the best.
            close = heights + 3 * gain > greatest(heights) - self._margin
            if gain.dot(close) < 0.03 * self.n_units and not self._has_zeros:
                break
        return np.array([log_alpha, log_rate]).T, heights

    def starts(self) -> list[Array]:
        """Scan α, and keep the peaks that come near the highest."""
        if "rate" in self.fixed:
            alpha = self.fixed.get("alpha", max(self.fixed["rate"] / self.top, 0.1))
            return [np.log([alpha, self.fixed["rate"]])]
        if "alpha" in self.fixed:
            return list(self._profile(np.log([self.fixed["alpha"]]))[0])
        curve, heights = self._profile(np.arange(-3.5, self._last_log_alpha))
        at_limit = -self.observations * math.log(self.top)
        # With zeros, the start of the scan is the foot of their spike, not a peak.
        first = 1 if self._has_zeros else 0
        found = [i for i in peaks(heights) if first <= i < len(curve) - 1]
        if self._has_zeros and not found and max(heights[len(curve) // 3 :]) > at_limit:
            return []  # The whole profile is the spike's slope, and dwarfs the limit.
        lowest = max([at_limit, *map(heights.item, found)]) - self._margin
        starts = [vertex(curve, heights, i) for i in found if heights[i] > lowest]
        if at_limit > lowest:
            starts.append(self.moved(curve[-1], "alpha"))
        return starts

    def restarts(self, best: Array | None) -> list[Array]:
        """If every climb collapsed, try many α: zeros can hide a peak from the scan."""
        if best is not None or self.fixed:
            return []
        # The scan has judged the limit already, so only a regular peak will do.
        self.ceiling = self._last_log_alpha
        return list(self._profile(np.arange(-2.0, 4, 0.5))[0])

    def resolves(self, point: Array) -> bool:
        # Bins narrow towards the top value, which an outlier puts far from the prior.
        log_alpha, log_rate = point.tolist()
        below_top = -math.expm1(min(log_rate - log_alpha - math.log(self.top), 0))
        return math.exp(log_alpha) * below_top**3 < self.sharpest

    def moved(self, point: Array, limit: str, target: float = LOG_INFINITE) -> Array:
        if target < LOG_INFINITE:
            return super().moved(point, limit, target)
        return np.array([target, target + math.log(self.top)])
