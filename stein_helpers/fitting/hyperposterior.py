"""Draws from the posterior of the hyperparameters, by importance sampling.

Their prior is flat in the log rate and in μ, and a beta distribution on
``√s / (1 + √s)`` for each shape s (α, v, κ). The draws are quasi-random, so the same
data always give the same ones.
"""

import numpy as np
from scipy.special import expit, softmax

from ..likelihoods import Likelihood
from ..likelihoods.base import LOG_INFINITE
from ..models.base import Model
from ..special import Array
from .solver import Maximum, climb, covariance

# The beta distributions' parameters. A flat one covers under 90% of θ when units are
# few and very different, so both lean towards small shapes.
_ALPHA_PRIOR, _OTHER_PRIOR = (0.5, 1.5), (0.5, 1.0)
_BLOCK = 2**17  # The most terms held in memory at once.


class _Hyperposterior:
    """The likelihood times the prior, on the likelihood's own coordinates."""

    def __init__(self, likelihood: Likelihood, peak: Array) -> None:
        self.likelihood, names = likelihood, likelihood.names
        self.free = [i for i, name in enumerate(names) if name not in likelihood.fixed]
        self.shapes = [i for i in self.free if names[i] in likelihood.limits]
        pairs = [_ALPHA_PRIOR if i == 0 else _OTHER_PRIOR for i in self.shapes]
        self.p, self.q = np.reshape(pairs, (-1, 2)).T
        self.start = peak
        for i in self.shapes:
            if peak[i] >= LOG_INFINITE:
                self.start = likelihood.moved(self.start, names[i], np.log(100))
        # Ties give the likelihood an endless spike. As the fit does, we stay off it: a
        # prior may not be much finer than the data were recorded.
        self.floor = min(likelihood.resolution(), self.start[1]) - 2

    def _log_prior(self, points: Array) -> Array:
        t = points[self.shapes].T / 2
        return -np.logaddexp(-t, 0) @ self.p - np.logaddexp(t, 0) @ self.q

    def log_density(self, points: Array) -> Array:
        count = points.shape[1]
        blocks = min(count, 1 + count * self.likelihood.n_terms // _BLOCK)
        parts = np.array_split(points, blocks, axis=1)
        values = np.concatenate([self.likelihood.value(part) for part in parts])
        allowed = np.isfinite(values) & (points[1] > self.floor)
        allowed &= (points[self.shapes] < LOG_INFINITE).all(axis=0)
        return np.where(allowed, values + self._log_prior(points), -np.inf)

    def derivatives(self, point: Array) -> tuple[float, Array, Array]:
        value, gradient, hessian = self.likelihood.derivatives(point)
        share, both = expit(point[self.shapes] / 2), self.p + self.q
        gradient[self.shapes] += (self.p - both * share) / 2
        hessian[self.shapes, self.shapes] -= both * share * (1 - share) / 4
        return value + float(self._log_prior(point)), gradient, hessian

    def normal_approximation(self) -> tuple[Array, Array]:
        """Return the mode, and the free coordinates' spreads, both straightened."""
        peak = climb(self.likelihood, self.start, self.derivatives)
        mode = peak.point if peak and peak.point[1] > self.floor else self.start
        centre = self.likelihood.straighten(mode)
        inverse = covariance(self.derivatives(mode)[2], self.free)
        if inverse is None:
            return centre, np.ones(len(self.free))
        nudged = self.likelihood.straighten(mode[:, None] + 1e-6 * np.eye(mode.size))
        jacobian = ((nudged - centre[:, None]) / 1e-6)[np.ix_(self.free, self.free)]
        return centre, np.sqrt(np.diag(jacobian @ inverse @ jacobian.T))


def _standard_draws(count: int, dimensions: int) -> tuple[Array, Array]:
    """Return evenly spread draws from t distributions on 2 df, and their log density.

    The tails must be heavy, because the likelihood levels off towards a limit.
    """
    steps = np.sqrt([2, 3, 5, 7, 11, 13])[:dimensions]
    u = np.outer(steps, np.arange(1, count // 2 + 1)) % 1
    half = (2 * u - 1) / np.sqrt(2 * u * (1 - u))
    draws = np.hstack([half, -half])
    return draws, -1.5 * np.log(2 + draws**2).sum(axis=0)


def _weighted_draws(likelihood: Likelihood, peak: Array) -> tuple[Array, Array]:
    """Return points (as columns) and weights, adapting until the weights are even."""
    posterior = _Hyperposterior(likelihood, peak)
    free, (centre, spread) = posterior.free, posterior.normal_approximation()
    count = int(np.clip(2e6 / likelihood.n_terms, 64, 2048))
    standard, log_proposal = _standard_draws(count, len(free))
    for attempt in range(5):
        draws = np.repeat(centre[:, None], standard.shape[1], axis=1)
        draws[free] += 0.8 * spread[:, None] * standard
        points = likelihood.straighten(draws, undo=True)
        weights = softmax(posterior.log_density(points) - log_proposal)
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
