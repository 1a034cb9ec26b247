"""Replace a large sample by a few hundred weighted points with the same sums.

A log-likelihood is a sum of a smooth function over the data. Sort the data into
narrow bins, and stand two points in for each bin, with its count, mean and variance.
The sum then changes only through the function's third derivative within a bin. One
pass over the data is all that a fit of any size needs.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..special import Array, Real, blocks, greatest, is_array, least

#: Samples up to this size are used as they are.
SMALL = 400
_TABULATED = 4000
_MANY, _CELLS = 100_000, 32
_MOST_CELLS = 2**14  # More would not stay in the cache.


class Condensed(NamedTuple):
    """Points that stand for a sample."""

    points: Array
    #: How many values each point stands for.
    weights: Array
    #: The sum of those values' sizes, if they have any.
    sizes: Real = None
    #: The largest curvature of a term for which the bins are fine enough.
    sharpest: float = math.inf


def _bin_sums(
    place: Array, bins: int, weights: Real, sizes: Real, *, times_place: bool
) -> Array:
    """Sum by bin the weights, places and sizes; perhaps also the last two by place."""
    terms = [weights, place if weights is None else place * weights]
    if sizes is not None:
        terms.append(sizes)
    if times_place:
        terms += [term * place for term in terms[1:]]
    index = place.astype(np.intp)
    return np.array([np.bincount(index, term, bins) for term in terms])


def _worth_cutting(n: int, bins: int, sizes: Array | None) -> bool:
    """Tell whether to cut each bin into cells, whose means save summing squares.

    That moves each size to the mean of its cell, which only small sizes can bear.
    """
    if n <= _MANY or bins * _CELLS >= _MOST_CELLS:
        return False
    return sizes is None or sizes.dot(sizes) / n < 500


def _merge_cells(sums: Array) -> Array:
    """Return the sums by bin, taking each cell's values to be evenly spread."""
    count = np.maximum(sums[0], 1)
    cells = np.concatenate([sums, sums[1:] * (sums[1] / count)])
    cells[len(sums)] += (count - 1) / 12
    return cells.reshape(-1, _CELLS).dot(np.ones(_CELLS)).reshape(len(cells), -1)


def _two_points(sums: Array) -> tuple[Array, Array, Real]:
    """Return two places for each bin, with their weights and sizes."""
    sums = sums.take(sums[0].nonzero()[0], axis=1)
    if len(sums) == 3:
        (count, first, second), size = sums, None
    else:
        count, first, size, second, size_by_place = sums
    mean = first / count
    deviation = np.sqrt(np.maximum(second / count - mean * mean, 1e-8))
    places = np.concatenate([mean - deviation, mean + deviation])
    shares = None
    if size is not None:
        # A bin's size is shared between its points so as to keep its centre of mass.
        tilt = (size_by_place - mean * size) / deviation
        shares = np.concatenate([size - tilt, size + tilt]) / 2
    return places, np.concatenate([count, count]) / 2, shares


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
    bins, root = int((high - low) / width) + 2, math.sqrt(values.size)
    # These bounds keep the loss in log-likelihood under about 1e-4. They allow for the
    # third and fourth moments within a bin, and for the second within a cell.
    sharpest = min(0.1 / width**3, 0.7 / (width**4 * root))
    if cut := weights is None and _worth_cutting(values.size, bins, sizes):
        bins, width = bins * _CELLS, width / _CELLS
        sharpest = min(sharpest, 0.08 / (width**2 * root))
    sums: Real = 0
    for block in blocks(values.size):
        place = transform(values[block])
        place -= low
        place *= 1 / width
        weight = None if weights is None else weights[block]
        size = None if sizes is None else sizes[block]
        sums += _bin_sums(place, bins, weight, size, times_place=not cut)
    places, counts, shares = _two_points(_merge_cells(sums) if cut else sums)
    return Condensed(low + width * places, counts, shares, sharpest)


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

    Whole numbers of moderate size get an exact frequency table. Any others are
    condensed, so the cost does not grow with the sizes.
    """
    if not is_array(sizes):
        return Condensed(np.array([sizes]), np.array([float(n_units)]))
    largest = greatest(sizes)
    last = int(min(largest, _TABULATED))
    table, others = np.zeros(last + 1), []
    for block in blocks(sizes.size):
        part = sizes[block]
        cells = np.floor(part)
        if largest > last and greatest(cells) > last:
            cells[cells > last] = 0
        if np.count_nonzero(left := cells != part):
            others.append(part[left])
            cells[left] = 0
        found = np.bincount(cells.astype(np.intp))
        table[: found.size] += found
    table[0] = 0
    (used,) = table.nonzero()
    distinct, counts = used.astype(float), table[used]
    if others:
        distinct = np.concatenate([distinct, *others])
        counts = np.concatenate([counts, np.ones(distinct.size - counts.size)])
    return condense_positive(distinct, (least(distinct), largest), step, weights=counts)
