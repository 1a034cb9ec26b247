"""How far data lie from a marginal distribution, and whether that is too far."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from ..distributions import Counts, Distribution
from ..sample import Sample
from ..special import Array, Real, greatest, is_array, least

_LEAST_EXPECTED = 5
_FEW = 300  # For so few values no short cut pays.


@dataclass(frozen=True, repr=False)
class GoodnessOfFit:
    """The result of a fit test. A small ``pvalue`` speaks against the model.

    Attributes
    ----------
    test
        ``"Kolmogorov-Smirnov"`` or ``"chi-square"``.
    statistic
        The distance between the data and the model.
    pvalue
        The chance of a distance at least as large, if the model is true.
    n_resamples
        The number of bootstrap samples, or 0 for the plain test.
    n_redrawn
        Bootstrap samples that could not be fitted, and were replaced. The real data
        could be fitted, so the comparison is with samples that can.
    """

    test: str
    statistic: float
    pvalue: float
    n_resamples: int = 0
    n_redrawn: int = 0

    def __repr__(self) -> str:
        how = (
            f"bootstrap, {self.n_resamples} resamples" if self.n_resamples else "plain"
        )
        how += f", {self.n_redrawn} redrawn" * bool(self.n_redrawn)
        result = f"statistic {self.statistic:.4g}, p-value {self.pvalue:.3g}"
        return f"{self.test} test ({how}):\n{result}"


def _largest_excess(excess: Array) -> float:
    """Return n times the KS statistic, given ``n cdf(x) - rank`` with ranks from 0."""
    return max(greatest(excess), 1 - least(excess))


def ks_from_all(probabilities: Array, mark: float = 0) -> float:
    """Return the Kolmogorov-Smirnov statistic from the cdf at every value.

    Counting the values in n equal cells gives it to within 1/n, with no sorting. That
    is often enough to be on the right side of a ``mark``.
    """
    n = probabilities.size
    scaled, ranks = n * probabilities, np.arange(float(n))
    if mark and n > _FEW:
        counts = np.bincount(scaled.astype(np.intp), None, n)[:n]
        rough = greatest(np.abs(np.add.accumulate(counts) - 1 - ranks))
        if not rough <= n * mark <= rough + 1:
            return rough / n
    return _largest_excess(np.sort(scaled) - ranks) / n


def ks_distance(
    ordered: Array, cdf: Callable[[Array], Array], mark: float = 0
) -> float:
    """Return the exact Kolmogorov-Smirnov statistic from few values of the cdf.

    A cdf only rises, so its values at the ends of a stretch of the ordered data bound
    the distance inside. Only stretches that could hold the maximum are looked into.
    Given a ``mark``, the search goes only far enough to be on the right side of it.
    """
    n = ordered.size
    strides = [stride for stride in (512, 64, 8) if stride**2 < n / 2]
    starts, length, largest = np.zeros(1, dtype=int), n - 1, 0.0
    for stride in [*strides, 1]:
        ranks = np.minimum(
            starts[:, None] + np.arange(0, length + stride, stride), n - 1
        )
        excess = n * cdf(ordered[ranks]) - ranks
        largest = max(largest, _largest_excess(excess))
        if stride == 1 or 0 < n * mark < largest:
            break
        bound = np.maximum(excess[:, 1:] - 1, -excess[:, :-1]) + stride
        starts, length = ranks[:, :-1][bound > max(largest, n * mark)], stride
        if not starts.size:
            break
    return float(largest / n)


def _ks_pvalue(distance: float, n: int) -> float:
    root = np.sqrt(n)
    scaled = root * distance
    if n >= 1000:
        # Kolmogorov's limit with its first corrections: within 1e-4 of the exact value.
        return float(
            special.kolmogorov(scaled + 1 / (6 * root) + (scaled - 1) / (4 * n))
        )
    from scipy.stats import kstwo

    return float(kstwo.sf(distance, n))


def _observed(x: Array, tops: Array) -> Array:
    """Count the values in cells with the given largest counts."""
    return np.bincount(np.searchsorted(tops, x), minlength=tops.size)


def pooled_cells(x: Array, marginal: Distribution) -> tuple[Array, Array, Array]:
    """Return each cell's largest count, with its observed and expected frequencies.

    Cells are pooled from zero upwards until each expects at least five units (a fifth
    of them, in a sample under 25). The last cell takes all that is left.
    """
    fewest = min(_LEAST_EXPECTED, x.size / 5)
    edges: Real = np.arange(100.0)
    if marginal.sf(edges[-1]) * x.size > fewest:
        # Counts this spread out are first cut at the percentiles of a like gamma.
        alpha = marginal.parameters.get("alpha", np.inf)
        shape = 1 / (1 / alpha + 1 / marginal.mean())
        cuts = (
            special.gammaincinv(shape, np.arange(1, 100) / 100)
            * marginal.mean()
            / shape
        )
        edges = np.unique(np.floor(cuts))
    tops, reached = [], [0.0]
    for edge, below in zip(
        edges.tolist(), (x.size * marginal.cdf(edges)).tolist(), strict=True
    ):
        if below - reached[-1] >= fewest and x.size - below >= fewest:
            tops.append(edge)
            reached.append(below)
    cells = np.array([*tops, np.inf])
    return cells, _observed(x, cells), np.diff([*reached, x.size])


def _chi_square(observed: Array, expected: Real) -> float:
    return float(np.sum((observed - expected) ** 2 / expected))


def distance(
    sample: Sample, marginal: Distribution, mark: float = 0
) -> tuple[str, float]:
    """Return the name and the value of the statistic that suits these data.

    With a ``mark``, the value may tell no more than which side of it the data fall on.
    """
    x, alike = sample.x, not is_array(sample.known)
    if not isinstance(marginal, Counts):
        if alike and x.size > _FEW and not marginal.elementary:
            statistic = ks_distance(sample.ordered, marginal.cdf, mark)
        else:
            statistic = ks_from_all(marginal.cdf(x), mark)
        return "Kolmogorov-Smirnov", statistic
    if alike:
        tops, observed, expected = pooled_cells(x, marginal)
        if tops.size < 4:
            # Sparse counts pool into too few cells to show anything. The bootstrap
            # needs no five per cell, so it keeps 0, 1 and 2 apart.
            tops = np.union1d(tops, [0, 1, 2])
            observed = _observed(x, tops)
            expected = np.maximum(-x.size * np.diff([1, *marginal.sf(tops)]), 1e-300)
        return "chi-square", _chi_square(observed, expected)
    # Each count has its own distribution, so the cells are tenths of probability. A
    # count is spread evenly over the stretch of probability that it covers.
    top = marginal.cdf(x)
    mass = np.maximum(marginal.pmf(x), 1e-15)
    inner = [
        np.clip(1 - (top - edge) / mass, 0, 1).sum() for edge in np.arange(1, 10) / 10
    ]
    return "chi-square", _chi_square(np.diff([0, *inner, x.size]), x.size / 10)


def plain_test(sample: Sample, marginal: Distribution, n_fitted: int) -> GoodnessOfFit:
    """Refer the statistic to its textbook distribution, as the monograph does."""
    if not sample.x.size or sample.x.ndim != 1:
        raise ValueError("A fit test needs x to be one column with at least one value.")
    counts = isinstance(marginal, Counts)
    if sample.codes is not None or (counts and np.ndim(sample.known)):
        raise ValueError(
            "The plain test has no reference distribution for groups or for unequal "
            "exposures. Use the bootstrap, the default of fit.goodness_of_fit()."
        )
    if not counts:
        test, statistic = distance(sample, marginal)
        return GoodnessOfFit(test, statistic, _ks_pvalue(statistic, sample.x.size))
    _, observed, expected = pooled_cells(sample.x, marginal)
    df = observed.size - 1 - n_fitted
    if df < 1:
        raise ValueError(
            f"These counts fill only {observed.size} pooled cells, which leaves the "
            "plain chi-square test no degrees of freedom. Use the bootstrap."
        )
    statistic = _chi_square(observed, expected)
    return GoodnessOfFit("chi-square", statistic, float(special.chdtrc(df, statistic)))
