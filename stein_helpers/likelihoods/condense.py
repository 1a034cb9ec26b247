"""Replace a large sample by a few hundred weighted points with the same sums.

A log-likelihood is a sum of a smooth function over the data. Sort the data into
narrow bins, and stand two points in for each bin, with its count, mean and variance.
The sum then changes only through the function's third derivative within a bin. One
pass over the data is all that a fit of any size needs.
"""

from collections.abc import Callable

import numpy as np

from ..special import Array, Real

#: Samples up to this size are used as they are.
SMALL = 400
_BLOCK = 2**15  # Temporary arrays of this length stay in the processor's cache.


def condense(
    values: Array,
    weights: Array | None,
    transform: Callable[[Real], Real],
    extremes: tuple[float, float],
    step: float,
) -> tuple[Array, Array, float]:
    """Return points on the transformed scale, their weights, and the bins' width.

    ``transform`` is monotone and returns a new array. The width is at most ``step``,
    and less for data with a narrow range.
    """
    low, high = sorted(transform(np.array(extremes)).tolist())
    width = step * min(1.0, (high - low) / 8) or step
    bins = int((high - low) / width) + 2
    count, first, second = np.zeros((3, bins))
    for start in range(0, values.size, _BLOCK):
        offset = transform(values[start : start + _BLOCK])
        offset -= low
        offset *= 1 / width
        index = offset.astype(np.intp)
        offset -= index
        weight = None if weights is None else weights[start : start + _BLOCK]
        weighted = offset if weight is None else offset * weight
        count += np.bincount(index, weight, bins)
        first += np.bincount(index, weighted, bins)
        second += np.bincount(index, np.multiply(weighted, offset, out=weighted), bins)
    used = np.flatnonzero(count)
    count = count[used]
    mean = first[used] / count
    deviation = np.sqrt(np.maximum(second[used] / count - mean * mean, 0))
    mean += used
    points = low + width * np.concatenate([mean - deviation, mean + deviation])
    return points, np.concatenate([count, count]) / 2, width


def condense_positive(
    values: Array, weights: Array | None, step: float
) -> tuple[Array, Array, float]:
    """Condense on the log scale, and return points on the original one."""
    if values.size <= SMALL:
        return values, np.ones(values.size) if weights is None else weights, 0.0
    extremes = values.min(), values.max()
    points, weights, width = condense(values, weights, np.log, extremes, step)
    return np.exp(points), weights, width


def tally(sizes: Real, n_units: float, step: float) -> tuple[Array, Array, float]:
    """Return the distinct positive sizes, how many units have each, and the width.

    Whole numbers of moderate size get an exact frequency table.
    """
    if np.ndim(sizes) == 0:
        return np.array([sizes]), np.array([n_units]), 0.0
    if sizes.max() < 2**16:
        whole = sizes.astype(np.intp)
        if not np.count_nonzero(whole != sizes):
            counts = np.bincount(whole)
            distinct = np.flatnonzero(counts[1:]) + 1
            if distinct.size <= SMALL:
                return distinct.astype(float), counts[distinct].astype(float), 0.0
            return condense_positive(distinct, counts[distinct], step)
    return condense_positive(sizes[sizes > 0], None, step)
