"""The likelihood of the normal models, and where to look for its peaks."""

import math
from typing import ClassVar

import numpy as np

from ..special import INFINITE, Array, Real, is_array
from .base import LOG_INFINITE, Likelihood, NoMaximumError
from .condense import SMALL, condense, tally
from .gamma import GammaLikelihood
from .normal_units import KAPPA, MU, ONE, RATE, SHAPE, NormalUnits
from .shape_terms import ShapeTerms


def _thinned(values: Array) -> Array:
    """Return enough values for a rough median."""
    return values[:: 1 + values.size // 2000]


def _median(values: Array) -> float:
    # np.median spends longer on its options than a small fit does on everything.
    ordered = np.sort(values)
    return float(ordered[values.size // 2] + ordered[(values.size - 1) // 2]) / 2


class NormalLikelihood(Likelihood):
    """The log-likelihood of ``(α, r, μ, κ)``.

    μ's coordinate is not a log: it is μ's distance from the data's median, in units of
    their spread, so that nothing depends on the user's origin or units.
    """

    names = ("alpha", "rate", "mu", "kappa")
    limits: ClassVar = {"alpha": {"alpha": 1, "rate": 1}, "kappa": {"kappa": 1}}

    def __init__(
        self,
        size: Real,
        mean: Array,
        squares: Real,
        fixed: dict[str, float],
        step: float,
    ) -> None:
        super().__init__(fixed)
        self.size, self.half_squares = size, squares / 2
        self.grouped = is_array(size)
        self.sizes, self.counts, *_ = tally(size, mean.size, step)
        self.centre, self.unit = self._centre_and_spread(mean, squares / size)
        self.means = mean

        self.finest = 0.0
        if self.grouped or mean.size <= SMALL:
            self.offset, self.weights = mean - self.centre, np.ones(mean.size)
        else:
            # Bins are even near the centre, and widen like a logarithm in the tails.
            self.finest = 4 * step * self.unit
            points, self.weights, *_ = condense(
                mean,
                lambda x: np.arcsinh((x - self.centre) / self.finest),
                (mean.min(), mean.max()),
                step,
            )
            self.offset = self.finest * np.sinh(points)
        self.units = NormalUnits(self.offset, size / 2, self.half_squares, self.weights)
        self.blocks = self.units.in_blocks()
        self.shapes = ShapeTerms(self.sizes / 2, self.counts)
        self.total_k = float(self.shapes.k.dot(self.counts))
        self.n_terms = self.offset.size
        self.rough_kappa = self._rough_kappa()
        self.floor = 2 * math.log(self.unit) + math.log(min(self.rough_kappa, 1)) - 30

    def _centre_and_spread(self, mean: Array, variance: Real) -> tuple[float, float]:
        for pick in (_thinned, np.asarray):
            centre = self.fixed["mu"] if "mu" in self.fixed else _median(pick(mean))
            squares = (pick(mean) - centre) ** 2 + (
                pick(variance) if self.grouped else 0
            )
            spread = math.sqrt(_median(squares))
            if spread > 1e-14 * abs(centre):
                return centre, spread
        if self.fixed.keys() & {"alpha", "rate"}:
            # The likelihood may be bounded after all, which the search will show.
            return centre, math.sqrt(squares.mean())
        tied = np.count_nonzero(squares <= (1e-14 * centre) ** 2)
        raise NoMaximumError(
            f"{tied} of the {mean.size} units are ties at {centre:g}, so the "
            "likelihood grows without bound as the variance shrinks to zero. A normal "
            "model cannot describe a spike of equal values: treat them separately."
        )

    def _value(self, alpha: Real, log_rate: Real, kappa: Real, logs: Real) -> Real:
        value = self.shapes.value(alpha) - self.total_k * log_rate - logs
        if "kappa" not in self.fixed:
            value -= np.log1p(self.sizes / kappa).dot(self.counts) / 2
        return value

    def value(self, points: Array) -> Array:
        log_alpha, log_rate, position, log_kappa = points[:, :, None]
        alpha, kappa = np.exp(log_alpha), np.exp(log_kappa)
        total = self.units.totals(self.unit * position, kappa)[0]
        logs = (alpha + self.units.k) * np.log1p(total * np.exp(-log_rate))
        return self._value(alpha, points[1], kappa, logs.dot(self.weights))

    def derivatives(self, point: Array) -> tuple[float, Array, Array]:
        log_alpha, log_rate, position, log_kappa = point.tolist()
        alpha, rate, kappa = np.exp([log_alpha, log_rate, log_kappa]).tolist()
        free = "kappa" not in self.fixed
        at = alpha, rate, self.unit * position, kappa
        sums: Real = sum(block.sums(*at, by_kappa=free) for block in self.blocks)
        logs, by_rate, by_mu, pull, *others = sums.tolist()
        slope, bend = self.shapes.slopes(alpha)

        # Derivatives are named after their coordinates: a, r, m, and k for κ.
        scale = 2 * self.unit
        a = alpha * (slope - logs[ONE])
        r, m = by_rate[SHAPE] - self.total_k, scale * by_mu[SHAPE]
        aa, rr = a + alpha * alpha * bend, by_rate[RATE] - by_rate[SHAPE]
        ar, am = alpha * by_rate[ONE], alpha * scale * by_mu[ONE]
        rm, mm = scale * by_mu[RATE] - m, scale * scale * (by_mu[MU] - pull[SHAPE] / 2)
        k = ak = rk = mk = kk = 0.0
        if free:
            rise, mixed, slack = others
            shrink = self.sizes / (kappa + self.sizes)
            k = shrink.dot(self.counts) / 2 - rise[SHAPE]
            ak, rk = -alpha * rise[ONE], rise[SHAPE] - rise[RATE]
            mk = scale * (mixed[SHAPE] - rise[MU])
            kk = (shrink * shrink).dot(self.counts) / 2 - k
            kk += rise[KAPPA] - 2 * slack[SHAPE]
        hessian = [
            [aa, ar, am, ak],
            [ar, rr, rm, rk],
            [am, rm, mm, mk],
            [ak, rk, mk, kk],
        ]
        value = self._value(alpha, log_rate, kappa, logs[SHAPE])
        return value, np.array([a, r, m, k]), np.array(hessian)

    def _rough_kappa(self) -> float:
        """Compare the spread between groups with that within, in a typical group."""
        if "kappa" in self.fixed:
            return self.fixed["kappa"]
        varied = _thinned(np.flatnonzero(self.half_squares))
        size = self.size[varied]
        ratios = self.offset[varied] ** 2 * (size - 1) / (2 * self.half_squares[varied])
        share = 1 / _median(size)
        return 1 / max(1.8 * _median(ratios) - share, share / 4)

    def _scan(self, position: float, kappa: float) -> list[Array]:
        """Return the peaks in ``(α, r)`` with μ and κ held still."""
        total = self.units.totals(self.unit * position, kappa)[0]
        total[total < math.exp(self.floor)] = 0
        fixed = {
            name: self.fixed[name] for name in self.names[:2] if name in self.fixed
        }
        weights = None if self.grouped else self.weights
        scan = GammaLikelihood(
            self.size, total, fixed | {"v": 0.5}, 0.5, weights=weights
        )
        rest = [position, min(math.log(kappa), LOG_INFINITE)]
        starts = [np.array([*start, *rest]) for start in scan.starts()]
        if "mu" in self.fixed and "kappa" in self.fixed:
            return starts
        # Once μ and κ move, a limit may stop being a peak: approach it from inside.
        near = math.log(30 * self.sizes.max())
        inside = [start for start in starts if start[0] <= near]
        beyond = [start for start in starts if start[0] > near]
        if beyond and "alpha" in self.reachable:
            return [*inside, self.moved(beyond[0], "alpha", near)]
        return starts

    def starts(self) -> list[Array]:
        return self._scan(0.0, self.rough_kappa)

    def restarts(self, best: Array | None) -> list[Array]:
        """Try other centres, where few units, heavy tails or a fixed β allow peaks."""
        few = self.offset.size <= (12 if self.grouped else 40)
        heavy = best is None or best[0] < math.log(0.5)
        if not (few or heavy or "rate" in self.fixed):
            return []
        kappa = self.rough_kappa
        centres = [] if "mu" in self.fixed else self._clusters()
        starts = [start for centre in centres for start in self._scan(centre, kappa)]
        if "kappa" not in self.fixed:
            starts += self._scan(0.0, kappa / 30) + self._scan(0.0, INFINITE)
        return starts

    def _clusters(self) -> list[float]:
        """Return the mean, and the middles of the tightest clusters of the data."""
        centres = [np.average(self.offset, weights=self.weights * self.size)]
        if self.offset.size <= 40:
            ordered = np.sort(self.offset)
            for members in {2, 3, ordered.size // 3, ordered.size // 2} - {0, 1}:
                if members <= ordered.size:
                    low, high = ordered[: 1 - members], ordered[members - 1 :]
                    centres.append(((low + high) / 2)[np.argmin(high - low)])
        if "rate" in self.fixed:
            centres += np.sort(self.offset)[:: 1 + self.offset.size // 40].tolist()
        if self.grouped:
            tightness = np.where(
                self.size > 1, self.half_squares / self.size**2, np.inf
            )
            centres += self.offset[np.argsort(tightness)[:2]].tolist()
        return sorted(float(centre) / self.unit for centre in centres)

    def resolution(self) -> float:
        """Return the log of the least T that a neighbour of a tie has about it."""
        means = np.append(self.means, self.fixed.get("mu", []))
        values, repeats = np.unique(means, return_counts=True)
        tied = repeats > 1
        if self.grouped:
            constant = (self.half_squares == 0) & (self.size > 1)
            tied |= np.isin(values, self.means[constant])
        gaps = np.diff(values)[tied[1:] | tied[:-1]]
        if not gaps.size:
            return self.floor
        return math.log(min(self.rough_kappa, 1) * gaps.min() ** 2 / 2)

    def resolves(self, point: Array) -> bool:
        return bool(math.exp((point[1] - point[0]) / 2) > self.finest / 2)

    def parameters(self, point: Array) -> dict[str, float]:
        mu = self.centre + self.unit * float(point[2])
        return super().parameters(point * [1, 1, 0, 1]) | {"mu": mu}

    def slopes(self, point: Array) -> dict[str, float]:
        return self.parameters(point) | {"mu": self.unit}
