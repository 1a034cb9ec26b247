"""Intervals for each unit's θ that allow for the uncertainty in the fitted prior.

The hyperparameters get a prior of their own: flat in the log rate and in μ, and a beta
distribution on ``√s / (1 + √s)`` for each shape s (α, v, κ). Importance sampling draws
from their posterior. A unit's interval then comes from the average of its posteriors
under those draws. The draws are quasi-random, so the same data give the same table.
"""

import numpy as np
from scipy.special import expit, ndtri

from ..distributions import PositiveDistribution
from ..likelihoods import Likelihood
from ..likelihoods.base import LOG_INFINITE
from ..models.base import Model
from ..sample import Sample
from ..special import Array, Real
from .solver import Maximum, climb, covariance

_ANCHORS = (
    400  # More units than this are interpolated, where one number describes each.
)
_EVALUATIONS = 256 * _ANCHORS  # Posteriors to average, over all units.
_BLOCK = 2**17  # The most terms held in memory at once.


# The beta distributions' parameters. A flat one covers under 90% of θ when units are
# few and very different, so both lean towards small shapes.
_ALPHA_PRIOR, _OTHER_PRIOR = (0.5, 1.5), (0.5, 1.0)


def _log_beta_density(t: Array, p: Real, q: Real) -> Array:
    """Return, up to a constant, the log density of the logit of a beta variable."""
    return -p * np.logaddexp(-t, 0) - q * np.logaddexp(t, 0)


def _exponents(shapes: list[int]) -> Array:
    pairs = [_ALPHA_PRIOR if i == 0 else _OTHER_PRIOR for i in shapes]
    return np.reshape(pairs, (-1, 2)).T


def _posterior_mode(
    likelihood: Likelihood, point: Array, shapes: list[int]
) -> tuple[Array, Array]:
    """Return the mode of the hyperparameters' posterior, and the Hessian there."""
    p, q = _exponents(shapes)

    def derivatives(point: Array) -> tuple[float, Array, Array]:
        value, gradient, hessian = likelihood.derivatives(point)
        share = expit(point[shapes] / 2)
        gradient[shapes] += (p - (p + q) * share) / 2
        hessian[shapes, shapes] -= (p + q) * share * (1 - share) / 4
        return (
            value + _log_beta_density(point[shapes] / 2, p, q).sum(),
            gradient,
            hessian,
        )

    for i in shapes:
        if point[i] >= LOG_INFINITE:
            point = likelihood.moved(point, likelihood.names[i], np.log(100))
    peak = climb(likelihood, point, derivatives)
    mode = peak.point if peak else point
    return mode, derivatives(mode)[2]


def _standard_draws(count: int, dimensions: int) -> tuple[Array, Array]:
    """Return evenly spread draws from t distributions on 2 df, and their log density.

    The tails must be heavy, because the likelihood levels off towards a limit.
    """
    steps = np.sqrt([2, 3, 5, 7, 11, 13])[:dimensions]
    u = np.outer(steps, np.arange(1, count // 2 + 1)) % 1
    half = (2 * u - 1) / np.sqrt(2 * u * (1 - u))
    draws = np.hstack([half, -half])
    return draws, -1.5 * np.log(2 + draws**2).sum(axis=0)


def _weighted_draws(likelihood: Likelihood, point: Array) -> tuple[Array, Array]:
    """Return points (as columns) and weights that follow the posterior."""
    names = likelihood.names
    free = [i for i, name in enumerate(names) if name not in likelihood.fixed]
    shapes = [i for i in free if names[i] in likelihood.limits]
    mode, hessian = _posterior_mode(likelihood, point, shapes)

    # Start from the normal approximation, carried over to straightened coordinates.
    centre = likelihood.straighten(mode)
    nudged = likelihood.straighten(mode[:, None] + 1e-6 * np.eye(mode.size))
    jacobian = ((nudged - centre[:, None]) / 1e-6)[np.ix_(free, free)]
    inverse = covariance(hessian, free)
    spread = np.ones(len(free))
    if inverse is not None:
        spread = np.sqrt(np.diag(jacobian @ inverse @ jacobian.T))

    count = int(np.clip(2e6 / likelihood.n_terms, 64, 2048))
    standard, log_proposal = _standard_draws(count, len(free))
    blocks = min(count // 2, 1 + count * likelihood.n_terms // _BLOCK)
    for attempt in range(5):
        draws = np.repeat(centre[:, None], standard.shape[1], axis=1)
        draws[free] += 0.8 * spread[:, None] * standard
        points = likelihood.straighten(draws, undo=True)
        parts = np.array_split(points, blocks, axis=1)
        log_weight = np.concatenate([likelihood.value(part) for part in parts])
        log_prior = _log_beta_density(points[shapes].T / 2, *_exponents(shapes))
        log_weight += log_prior.sum(axis=1) - log_proposal
        usable = np.isfinite(log_weight) & (points[1] > likelihood.floor)
        usable &= (points[shapes] < LOG_INFINITE).all(axis=0)
        weights = np.where(usable, np.exp(log_weight - log_weight[usable].max()), 0)
        weights /= weights.sum()
        effective = 1 / (weights @ weights)
        if effective > count * (0.1 if attempt else 0.3):
            break
        centre[free] = draws[free] @ weights
        variance = (draws[free] - centre[free, None]) ** 2 @ weights
        spread = np.sqrt((effective * variance + 5 * spread**2) / (effective + 5))
    return points, weights


def plausible_models(family: type[Model], maximum: Maximum, count: int) -> list[Model]:
    """Return equally likely draws from the posterior of the hyperparameters."""
    with np.errstate(all="ignore"):
        points, weights = _weighted_draws(*maximum)
    # Evenly spaced picks represent the weights far better than random ones do. They
    # run through bands of the prior's spread, and within a band along its centre.
    by_shape = np.argsort(points[0])
    bands = np.floor(np.cumsum(weights[by_shape]) * (count**0.5 / 2 - 1e-3))
    if "alpha" in maximum.likelihood.fixed:
        bands[:] = 0
    order = by_shape[np.lexsort([(points[0] - points[1])[by_shape], bands])]
    picks = np.searchsorted(np.cumsum(weights[order]), (np.arange(count) + 0.5) / count)
    chosen = points[:, order[picks]].T
    return [family.from_rate(maximum.likelihood.parameters(p), {}) for p in chosen]


def mixture_quantile(parts: PositiveDistribution, q: float) -> Array:
    """Return a quantile of each column's equal mixture of posteriors.

    Newton's method runs on the normal score of the cdf against log θ, which is nearly
    a straight line, inside a bracket that catches any wild step.
    """
    log_theta = np.log(np.clip(parts[parts.shape[0] // 2].ppf(q), 1e-300, 1e300))
    low, high = np.full((2, log_theta.size), [[-700.0], [700.0]])
    active = np.arange(log_theta.size)
    for attempt in range(100):
        t, units = log_theta[active], parts[:, active] if attempt else parts
        theta = np.exp(t)
        score = ndtri(units.cdf(theta).mean(axis=0))
        miss = ndtri(q) - score
        slope = units.pdf(theta).mean(axis=0) * theta
        slope *= np.sqrt(2 * np.pi) * np.exp(score**2 / 2)
        low[active] = np.where(miss > 0, t, low[active])
        high[active] = np.where(miss > 0, high[active], t)
        newton = t + miss / slope
        inside = (newton >= low[active]) & (newton <= high[active])
        reach = 0.25 * 2.0**attempt
        fallback = np.clip((low + high)[active] / 2, t - reach, t + reach)
        log_theta[active] = np.where(inside, newton, fallback)
        done = (inside & (np.abs(miss) < 0.03)) | ((high - low)[active] < 1e-12)
        active = active[~done]
        if not active.size:
            break
    return np.exp(log_theta)


def _anchors(sample: Sample) -> Array | None:
    """Return the values of x at which to compute intervals, if x alone sets them."""
    if sample.codes is not None or np.ndim(sample.known):
        return None
    distinct = np.unique(sample.x)
    if distinct.size <= _ANCHORS:
        return distinct
    # Ranks crowd towards both ends, where the values lie far apart.
    ranks = expit(np.linspace(-1, 1, _ANCHORS) * np.log(4 * distinct.size))
    return np.unique(distinct[np.rint(ranks * (distinct.size - 1)).astype(int)])


def full_intervals(
    family: type[Model], sample: Sample, maximum: Maximum, level: float
) -> tuple[Array, Array]:
    """Return the lower and upper ends of every unit's interval."""
    anchors = _anchors(sample)
    units = sample if anchors is None else Sample(anchors, sample.known)
    # The more units there are, the less the draws differ, and the fewer are needed.
    count = int(np.clip(_EVALUATIONS / units.n_units, 8, 256))
    posteriors = [
        draw.update(units) for draw in plausible_models(family, maximum, count)
    ]
    parts = type(posteriors[0]).unchecked(
        **{
            name: np.array([np.atleast_1d(p.parameters[name]) for p in posteriors])
            for name in posteriors[0].parameters
        }
    )
    with np.errstate(all="ignore"):
        lower, upper = (mixture_quantile(parts, (1 + s * level) / 2) for s in (-1, 1))
    if anchors is not None:
        scale = np.log if anchors[0] > 0 else np.asarray
        at, grid = scale(sample.x), scale(anchors)
        lower, upper = (
            np.exp(np.interp(at, grid, np.log(end))) for end in (lower, upper)
        )
    return np.where(lower < 1e-300, 0, lower), np.where(upper > 1e300, np.inf, upper)
