"""Replace a large sample by a few hundred weighted points with the same sums.

A log-likelihood is a sum of a smooth function over the data. Sort the data into
narrow bins, and stand two points in for each bin, with its count, mean and variance.
The sum then changes only through the function's third derivative within a bin. One
pass over the data is all that a fit of any size needs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..special import Array, Real, blocks, is_array

#: Samples up to this size are used as they are.
SMALL = 400
_TABULATED = 2000


class Condensed(NamedTuple):
    """Points that stand for a sample."""

    points: Array
    #: How many values each point stands for.
    weights: Array
    #: The sum of those values' sizes, if they have any.
    sizes: Real = None
    #: The width of a bin; 0 if the points are exact.
    width: float = 0.0


def condense(
    values: Array,
    transform: Callable[[Real], Real],
    extremes: tuple[float, float],
    step: float,
    *,
    weights: Array | None = None,
    sizes: Array | None = None,
) -> Condensed:
    """Condense values on a transformed scale, and return points on that scale.

    ``transform`` is monotone and returns a new array. Bins are at most ``step`` wide,
    and narrower for data with a narrow range or for very many data.
    """
    low, high = sorted(transform(np.array(extremes)).tolist())
    step *= min(1.0, (1e5 / values.size) ** 0.4)
    width = step * min(1.0, (high - low) / 8) or step
    bins = int((high - low) / width) + 2
    sums = np.zeros((3 if sizes is None else 5, bins))
    for block in blocks(values.size):
        place = transform(values[block])
        place -= low
        place *= 1 / width
        index = place.astype(np.intp)
        weight = None if weights is None else weights[block]
        weighted = place if weight is None else place * weight
        terms = [weight, weighted, weighted * place]
        if sizes is not None:
            terms += [sizes[block], sizes[block] * place]
        sums += [np.bincount(index, term, bins) for term in terms]

    count, first, second, *sized = sums.compress(sums[0] > 0, axis=1)
    mean = first / count
    deviation = np.sqrt(np.maximum(second / count - mean * mean, 1e-8))
    points = low + width * np.concatenate([mean - deviation, mean + deviation])
    shares = None
    if sized:
        # A bin's size is shared between its points so as to keep its centre of mass.
        tilt = (sized[1] - mean * sized[0]) / deviation
        shares = np.concatenate([sized[0] - tilt, sized[0] + tilt]) / 2
    return Condensed(points, np.concatenate([count, count]) / 2, shares, width)


def condense_positive(
    values: Array,
    extremes: tuple[float, float],
    step: float,
    *,
    weights: Array | None = None,
    sizes: Array | None = None,
) -> Condensed:
    """Condense on the log scale, and return points on the original one."""
    if values.size <= SMALL:
        return Condensed(
            values, np.ones(values.size) if weights is None else weights, sizes
        )
    logs = condense(values, np.log, extremes, step, weights=weights, sizes=sizes)
    return Condensed(np.exp(logs.points), *logs[1:])


def tally(sizes: Real, n_units: float, step: float) -> Condensed:
    """Return the distinct positive sizes, and how many units have each.

    Whole and half numbers of moderate size get an exact frequency table. Any others
    are condensed, so the cost does not grow with the sizes.
    """
    if not is_array(sizes):
        return Condensed(np.array([sizes]), np.array([float(n_units)]))
    largest = sizes.max()
    table = np.zeros(int(2 * min(largest, _TABULATED)) + 1)
    others = []
    for block in blocks(sizes.size):
        doubled = 2 * sizes[block]
        cells = np.floor(
            doubled if largest <= _TABULATED else np.minimum(doubled, 2 * _TABULATED)
        )
        if np.count_nonzero(left := cells != doubled):
            others.append(sizes[block][left])
            cells[left] = 0
        table += np.bincount(cells.astype(np.intp), None, table.size)
    (used,) = table[1:].nonzero()
    distinct, counts = (used + 1) / 2, table[1:][used]
    if others:
        distinct = np.concatenate([distinct, *others])
        counts = np.concatenate([counts, np.ones(distinct.size - counts.size)])
    return condense_positive(distinct, (distinct.min(), largest), step, weights=counts)
