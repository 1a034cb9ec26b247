"""Find the highest maximum of a likelihood: Newton's method from every peak."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from ..likelihoods import Likelihood, NoMaximumError
from ..likelihoods.base import LOG_INFINITE
from ..special import Array

Derivatives = Callable[[Array], tuple[float, Array, Array]]
Exact = Callable[[Likelihood, Array], float]

# Bin widths for condensing. The first is nearly always fine enough.
_STEPS = [8.0**-power for power in range(1, 6)]
_LONGEST_STEP = 3.0
_LOG_HUGE = math.log(1e5)
_LAST_STEP = 5e-4  # Newton's method squares the error, so one this short is the last.
_NEGLIGIBLE = 1e-6  # A difference in log-likelihood that is no more than rounding.


class Peak(NamedTuple):
    """A local maximum."""

    value: float
    point: Array


class Maximum(NamedTuple):
    """A likelihood, and the point at which it is highest."""

    likelihood: Likelihood
    point: Array


def free_coordinates(likelihood: Likelihood, point: Array) -> list[int]:
    """Return the coordinates that are neither fixed nor at their limit."""
    return [
        i
        for i, name in enumerate(likelihood.names)
        if name not in likelihood.fixed
        and not (name in likelihood.limits and point[i] >= LOG_INFINITE)
    ]


def _uphill(gradient: Array, hessian: Array) -> Array:
    """Return Newton's step, turned uphill wherever the surface is not concave."""
    _, step, not_concave = dposv(-hessian, gradient)
    if not_concave:
        curvature, axes = np.linalg.eigh(hessian)
        step = axes @ (gradient @ axes / np.maximum(np.abs(curvature), 1e-12))
    return step


def _newton_step(gradient: Array, hessian: Array, free: list[int]) -> Array:
    """Return a step in the free coordinates alone."""
    if len(free) == gradient.size:
        return _uphill(gradient, hessian)
    step = np.zeros(gradient.size)
    step.put(free, _uphill(gradient.take(free), hessian.take(free, 0).take(free, 1)))
    return step


def climb(
    likelihood: Likelihood, point: Array, derivatives: Derivatives | None = None
) -> Peak | None:
    """Go uphill to a local maximum or a limit. ``None`` if the prior collapses.

    ``derivatives`` replaces the likelihood's own by those of a surface with no limits.
    """
    limits = [] if derivatives else likelihood.reachable
    derivatives = derivatives or likelihood.derivatives
    free = free_coordinates(likelihood, point)
    value, gradient, hessian = derivatives(point)
    for _ in range(200):
        collapsed = 1 in free and point[1] < likelihood.floor
        if collapsed or point[0] > likelihood.ceiling or not math.isfinite(value):
            return None
        if not free:
            break
        step = _newton_step(gradient, hessian, free)
        gain, length = step.dot(gradient) / 2, max(map(abs, step.tolist()))
        if length < _LAST_STEP and gain < 0.01:
            return Peak(value + gain, point + step)

        # Near its limit the surface is a parabola in 1/α. A step of over 1/2 in log α
        # puts the top of that parabola at or beyond 1/α = 0. The same goes for v and κ.
        for name in limits:
            if gain < 0.005 and step[likelihood.names.index(name)] > 0.5:
                limit = climb(likelihood, likelihood.moved(point, name))
                if limit and limit.value > value + gain / 2:
                    return limit

        # Halve the step until it goes uphill, or promises no more than rounding.
        if length > _LONGEST_STEP:
            step *= _LONGEST_STEP / length
        while step.dot(gradient) > _NEGLIGIBLE / 100:
            trial = derivatives(moved := point + step)
            if trial[0] > value:
                break
            step /= 2
        else:
            break
        point, (value, gradient, hessian) = moved, trial
    return Peak(value, point)


def _highest(
    likelihood: Likelihood, found: Sequence[Peak | None], tie: float = _NEGLIGIBLE
) -> Peak | None:
    def merit(peak: Peak) -> float:
        # A limit wins a tie: it is the simpler model.
        return peak.value - tie * len(free_coordinates(likelihood, peak.point))

    regular = [peak for peak in found if peak]
    return regular[0] if len(regular) == 1 else max(regular, key=merit, default=None)


def _settle(
    likelihood: Likelihood, best: Peak, found: list[Peak | None], exact: Exact
) -> Peak:
    """Choose between the best peak and any that rounding may have put behind it."""
    # Rounding can also stop a climb on its way to a limit.
    for name in likelihood.reachable:
        if _LOG_HUGE < best.point[likelihood.names.index(name)] < LOG_INFINITE:
            found = [*found, climb(likelihood, likelihood.moved(best.point, name))]
    tie = _NEGLIGIBLE + likelihood.rounding
    rivals = [peak for peak in found if peak and peak.value >= best.value - tie]
    if len(rivals) > 1 and tie > 0.01:
        rivals = [Peak(exact(likelihood, point), point) for _, point in rivals]
        tie = _NEGLIGIBLE
    return _highest(likelihood, rivals, tie) or best


@np.errstate(all="ignore")
def maximise(build: Callable[[float], Likelihood], exact: Exact) -> Maximum:
    """Return the likelihood that ``build(step)`` makes, and its best regular peak.

    ``exact`` gives the log-likelihood at a point slowly, but to its last digits.
    """
    for step in _STEPS:
        likelihood = build(step)
        found = [climb(likelihood, start) for start in likelihood.starts()]
        best = _highest(likelihood, found)
        if more := likelihood.restarts(best.point if best else None):
            found += [climb(likelihood, start) for start in more]
            best = _highest(likelihood, found)
        if best is None:
            raise NoMaximumError(
                "The likelihood has no regular maximum: it grows without bound as the "
                "prior collapses onto ties, zeros or a lone value. Treat any ties "
                "separately, record the data more finely, or hold alpha fixed at a "
                "larger value."
            )
        point = _settle(likelihood, best, found, exact).point
        if likelihood.resolves(point):
            break
    return Maximum(likelihood, point)


def covariance(hessian: Array, free: list[int]) -> Array | None:
    """Invert the observed information; ``None`` if the surface is not concave."""
    _, inverse, not_concave = dposv(-hessian[np.ix_(free, free)], np.eye(len(free)))
    return None if not_concave else inverse
