"""The conjugate likelihood when ``k = size * v``, and v is fitted too."""

import math
from typing import ClassVar

import numpy as np
from scipy.special import digamma, gammaln

from ..special import Array, Real, greatest, trigamma
from .gamma import REACH, ROUNDING, GammaLikelihood
from .shape_terms import ShapeTerms


def _scaled_gap(shape: Real) -> Real:
    """Return ``a (log a - ψ(a))``, which falls from 1 to its limit of 1/2."""
    shape = np.minimum(shape, 1e6)
    return shape * (np.log(shape) - digamma(shape))


class FreeShapeLikelihood(GammaLikelihood):
    """The log-likelihood of ``(α, r, v)``.

    With groups, ``within`` is the sum, over observations, of the log of each one's
    share of its unit's T. It says how alike the replicates are.
    """

    names = ("alpha", "rate", "v")
    limits: ClassVar = GammaLikelihood.limits | {"v": {"v": 1, "rate": -1}}

    def __init__(
        self,
        size: Real,
        total: Array,
        fixed: dict[str, float],
        step: float,
        within: float,
    ) -> None:
        super().__init__(size, total, fixed, step)
        self.within = within
        #: How far replicates are from equal shares of T: 0 if there are none.
        self.deviance = -within - (self.sizes * np.log(self.sizes)).dot(self.counts)

    def _is_exponential(self, size: Real) -> bool:
        return False

    def _mean_k(self, point: Array) -> float:
        return math.exp(point[2]) * super()._mean_k(point)

    def _value(self, alpha: Real, v: Real, by_alpha: Real, by_v: Real) -> Real:
        k = v[..., None] * self.sizes
        value = ShapeTerms(k, self.counts).value(alpha[..., None])
        if self.within:
            value += gammaln(k).dot(self.counts) - self.total_size * gammaln(v)
        return value - alpha * by_alpha + v * (self.within - by_v)

    def value(self, points: Array) -> Array:
        alpha, _, v = np.exp(points)
        return self._value(alpha, v, *self._log_sums(self._odds(points[1])))

    def derivatives(self, point: Array) -> tuple[float, Array, Array]:
        alpha, rate, v = np.exp(point)
        odds = self.totals / rate
        by_alpha, by_v = self._log_sums(odds)
        up, down, up_bend, down_bend = self._pulls(odds)
        k = v * self.sizes
        psi, psi_1, mass = digamma(alpha + k), trigamma(alpha + k), k * self.counts
        d_alpha = alpha * ((psi - digamma(alpha)).dot(self.counts) - by_alpha)
        dd_alpha = d_alpha + alpha * alpha * (psi_1 - trigamma(alpha)).dot(self.counts)
        d_v = (psi - digamma(v)).dot(mass) + v * (self.within - by_v)
        dd_v = d_v + (k * psi_1 - v * trigamma(v)).dot(mass)
        cross = alpha * psi_1.dot(mass)
        hessian = [
            [dd_alpha, alpha * up, cross],
            [alpha * up, -alpha * up_bend - v * down_bend, -v * down],
            [cross, -v * down, dd_v],
        ]
        gradient = np.array([d_alpha, alpha * up - v * down, d_v])
        return self._value(alpha, v, by_alpha, by_v), gradient, np.array(hessian)

    def _best_v(self, ratio: Array, by_alpha: Array, by_v: Array) -> Array:
        """Solve the likelihood equation along ``α = ratio * v``.

        With ``h`` for ``_scaled_gap`` it reads ``v D = Σ [h(α) + j h(v) - h(α + j v)]``
        over units of size j, where the deviance D is free of v. As h hardly varies,
        a few rounds of substitution settle it.
        """
        c, j = ratio[:, None], self.sizes
        lowest = (c * np.log1p(j / c) + j * np.log1p(c / j)).dot(self.counts)
        deviance = ratio * by_alpha + by_v - lowest + self.deviance
        deviance = np.maximum(deviance, 1e-14 * lowest)
        v = self.total_size / (2 * deviance)
        multiples = np.concatenate([c, np.ones_like(c), c + j], axis=1)
        counts = np.concatenate([[self.n_units, self.total_size], -self.counts])
        for _ in range(3):
            v = _scaled_gap(multiples * v[:, None]).dot(counts) / deviance
        return v

    def _scan(self) -> tuple[Array, Array]:
        below = REACH
        if self.within:
            rough_v = self.total_size / max(self.deviance, 1e-20)
            below += math.log1p(rough_v * greatest(self.sizes))
        log_rate, odds, ratio = self._grid(below)
        sums = self._log_sums(odds)
        if "alpha" in self.fixed:
            alpha = np.full(ratio.size, self.fixed["alpha"])
            v = alpha / ratio
        else:
            v = self._best_v(ratio, *sums)
            alpha = ratio * v
        curve = np.array([np.log(alpha), log_rate, np.log(v)]).T
        if not greatest(alpha + v) * self.total_size < 1e10:
            self.rounding = ROUNDING * self.total_size * greatest(np.minimum(alpha, v))
            return curve, self._value(alpha, v, *sums)
        # The textbook form is quicker, and its digits suffice here.
        shapes = ShapeTerms(v[:, None] * self.sizes, self.counts)
        heights = shapes.rough_value(alpha[:, None]) - self.total_size * gammaln(v)
        return curve, heights - alpha * sums[0] + v * (self.within - sums[1])

    def _ends(self) -> dict[str, int]:
        # Replicates that differ rule out v's limit.
        ends = {"alpha": -1} if self.within else {"alpha": -1, "v": 0}
        return {name: ends[name] for name in self.reachable if name in ends}

    def straighten(self, points: Array, *, undo: bool = False) -> Array:
        if self.within or "alpha" in self.fixed:
            return super().straighten(points, undo=undo)
        # Without replicates the data fix 1/α + 1/v well, and α/v hardly at all.
        if undo:
            both, level, ratio = points
            log_alpha, log_v = both + np.logaddexp(0, [ratio, -ratio])
            return super().straighten(np.array([log_alpha, level, log_v]), undo=True)
        log_alpha, level, log_v = super().straighten(points)
        return np.array([-np.logaddexp(-log_alpha, -log_v), level, log_alpha - log_v])
