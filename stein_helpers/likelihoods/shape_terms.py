"""The part of a log-likelihood that depends on the shapes alone: ``-Σ log B(α, k)``.

Each function takes one α, or a column of them.
"""

import numpy as np
from scipy.special import digamma, gammaln

from ..special import Array, Real, greatest, log_beta, trigamma


class ShapeTerms:
    """The sum over a frequency table of k."""

    def __init__(self, k: Array, counts: Array) -> None:
        self.k, self.counts = k, counts

    def value(self, alpha: Real) -> Real:
        """Return the sum, up to terms that are free of α."""
        return -log_beta(alpha, self.k).dot(self.counts)

    def rough_value(self, alpha: Real) -> Real:
        """Return ``Σ log Γ(α + k) / Γ(α)``: quicker, but poor at large shapes."""
        return (gammaln(alpha + self.k) - gammaln(alpha)).dot(self.counts)

    def slopes(self, alpha: float) -> tuple[float, float]:
        """Return the first and second derivatives in α."""
        shape = alpha + self.k
        return (
            (digamma(shape) - digamma(alpha)).dot(self.counts),
            (trigamma(shape) - trigamma(alpha)).dot(self.counts),
        )


class WholeShapeTerms(ShapeTerms):
    """For a whole k, ``Γ(α + k) / Γ(α)`` is ``α (α + 1) ... (α + k - 1)``.

    So the sum needs only logs: one for each factor, times the units that have it.
    """

    def __init__(self, whole: Array, counts: Array) -> None:
        # The factors are α + step, and run from the largest down.
        self.having = np.add.accumulate(np.bincount(whole, counts)[:0:-1])
        self.steps = np.arange(self.having.size - 1.0, -1, -1)

    def value(self, alpha: Real) -> Real:
        return np.log(alpha + self.steps).dot(self.having)

    rough_value = value

    def slopes(self, alpha: float) -> tuple[float, float]:
        inverse = 1 / (alpha + self.steps)
        return inverse.dot(self.having), -(inverse * inverse).dot(self.having)


def shape_terms(k: Array, counts: Array) -> ShapeTerms:
    """Return the quicker form. A log takes about a tenth of the time of a log-gamma."""
    if greatest(k) <= 10 * k.size:
        whole = k.astype(np.intp)
        if not np.count_nonzero(whole != k):
            return WholeShapeTerms(whole, counts)
    return ShapeTerms(k, counts)
