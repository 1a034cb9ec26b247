"""Intervals for each unit's θ that allow for the uncertainty in the fitted prior.

A unit's posterior is averaged over draws of the hyperparameters from their own
posterior, and its interval is the central one of that mixture.
"""

import numpy as np
from scipy.special import expit, ndtri

from ..distributions import PositiveDistribution
from ..models.base import Model
from ..sample import Sample
from ..special import Array
from .hyperposterior import plausible_models
from .solver import Maximum

_ANCHORS = 400  # More units are interpolated, where one number describes each.
_EVALUATIONS = 256 * _ANCHORS  # Posteriors to average, over all units.


def _mixture_quantile(
    parts: PositiveDistribution, q: float, start: Array, width: Array
) -> Array:
    """Return the log of a quantile of each column's equal mixture of posteriors.

    Newton's method runs on the normal score of the cdf against log θ, which is nearly
    a straight line, inside a bracket that catches any wild step. ``width`` is the
    rough spread of log θ in one posterior.
    """
    log_theta = start.copy()
    low, high = np.full((2, start.size), [[-700.0], [700.0]])
    active = np.arange(start.size)
    for attempt in range(100):
        t, units = log_theta[active], parts[:, active] if attempt else parts
        theta = np.exp(t)
        score = ndtri(units.cdf(theta).mean(axis=0))
        miss = ndtri(q) - score
        slope = units.pdf(theta).mean(axis=0) * theta
        step = miss / (slope * np.sqrt(2 * np.pi) * np.exp(score**2 / 2))
        low[active] = np.where(miss > 0, t, low[active])
        high[active] = np.where(miss > 0, high[active], t)
        reach = width[active] * 4.0**attempt
        inside = (t + step >= low[active]) & (t + step <= high[active])
        bisection = np.clip((low + high)[active] / 2 - t, -reach, reach)
        step = np.where(inside, np.clip(step, -4 * reach, 4 * reach), bisection)
        # Narrow posteriors far apart make a staircase, so trust only a short last step.
        last = inside & (np.abs(miss) < 0.03) & (np.abs(step) < 0.1 * width[active])
        there = ~last & ((np.abs(miss) < 1e-3) | ((high - low)[active] < 1e-12))
        log_theta[active] += np.where(there, 0, step)
        active = active[~(last | there)]
        if not active.size:
            break
    return log_theta


def _on_axis(x: Array, sample: Sample) -> Array:
    return np.log(x) if sample.extremes[0] > 0 else x


def _anchors(sample: Sample) -> Array | None:
    """Return the values of x at which to compute intervals, if x alone sets them."""
    if sample.codes is not None or np.ndim(sample.known):
        return None
    distinct = np.unique(sample.x)
    if distinct.size <= _ANCHORS:
        return distinct
    # Anchors crowd towards both ends, and stand on both sides of the widest gaps.
    shares = expit(np.linspace(-1, 1, _ANCHORS - 40) * np.log(4 * distinct.size))
    gaps = np.argpartition(np.diff(_on_axis(distinct, sample)), -20)[-20:]
    ranks = np.rint(shares * (distinct.size - 1)).astype(int)
    return distinct[np.unique([*ranks, *gaps, *gaps + 1])]


def full_intervals(
    family: type[Model], sample: Sample, maximum: Maximum, level: float
) -> tuple[Array, Array]:
    """Return the lower and upper ends of every unit's interval."""
    anchors = _anchors(sample)
    units = sample if anchors is None else Sample(anchors, sample.known)
    # The more units there are, the less the draws differ, and the fewer are needed.
    count = int(np.clip(_EVALUATIONS / units.n_units, 6, 256))
    posteriors = [
        draw.update(units) for draw in plausible_models(family, maximum, count)
    ]
    parts = type(posteriors[0]).unchecked(
        **{
            name: np.array([np.atleast_1d(p.parameters[name]) for p in posteriors])
            for name in posteriors[0].parameters
        }
    )
    tails = (1 - level) / 2, (1 + level) / 2
    with np.errstate(all="ignore"):
        starts = np.clip(np.log(parts[count // 2].interval(level)), -690, 690)
        width = np.clip((starts[1] - starts[0]) / (2 * ndtri(tails[1])), 1e-12, 1)
        ends = list(map(_mixture_quantile, [parts] * 2, tails, starts, [width] * 2))
    if anchors is not None:
        at, grid = _on_axis(sample.x, sample), _on_axis(anchors, sample)
        ends = [np.interp(at, grid, end) for end in ends]
    lower, upper = np.exp(ends)
    return np.where(lower < 1e-300, 0, lower), np.where(upper > 1e300, np.inf, upper)
