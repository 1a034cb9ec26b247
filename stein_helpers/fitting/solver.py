"""Find the highest maximum of a likelihood: Newton's method from every peak."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from ..likelihoods import Likelihood, NoMaximumError
from ..likelihoods.base import LOG_INFINITE
from ..special import Array

Derivatives = Callable[[Array], tuple[float, Array, Array]]

# Bin widths for condensing. The first is nearly always fine enough.
_STEPS = [8.0**-power for power in range(1, 6)]
_LONGEST_MOVE = 3.0
_CONVERGED = 1e-7


class Peak(NamedTuple):
    """A local maximum."""

    value: float
    point: Array


def free_coordinates(likelihood: Likelihood, point: Array) -> list[int]:
    """Return the coordinates that are neither fixed nor at their limit."""
    return [
        i
        for i, name in enumerate(likelihood.names)
        if name not in likelihood.fixed
        and not (name in likelihood.limits and point[i] >= LOG_INFINITE)
    ]


def _newton_step(gradient: Array, hessian: Array) -> Array:
    """Return Newton's step, turned uphill wherever the surface is not concave."""
    _, step, not_concave = dposv(-hessian, gradient)
    if not not_concave:
        return step
    curvature, axes = np.linalg.eigh(hessian)
    return axes @ (gradient @ axes / np.maximum(np.abs(curvature), 1e-12))


def climb(
    likelihood: Likelihood, point: Array, derivatives: Derivatives | None = None
) -> Peak | None:
    """Go uphill to a local maximum or a limit. ``None`` if the prior collapses.

    ``derivatives`` replaces the likelihood's own by those of a surface with no limits.
    """
    limits = (
        [] if derivatives else list(filter(likelihood.can_reach, likelihood.limits))
    )
    derivatives = derivatives or likelihood.derivatives
    free = free_coordinates(likelihood, point)
    value, gradient, hessian = derivatives(point)
    for _ in range(200):
        if point[1] < likelihood.floor or not np.isfinite(value):
            return None
        if not free:
            break
        step = np.zeros(point.size)
        step[free] = _newton_step(
            gradient.take(free), hessian.take(free, 0).take(free, 1)
        )
        gain, length = step.take(free) @ gradient.take(free), max(map(abs, step))

        # Near its limit the surface is a parabola in 1/α. A step of over 1/2 in log α
        # puts the top of that parabola at or beyond 1/α = 0. The same goes for v and κ.
        running_off = [
            likelihood.moved(point, name)
            for name in limits
            if gain < 0.01 and step[likelihood.names.index(name)] > 0.5
        ]
        if running_off:
            limit = climb(likelihood, running_off[0])
            if limit and limit.value > value + gain / 4:
                return limit
        if gain < _CONVERGED:
            return Peak(value, point + step if length < 0.1 else point)

        step *= min(1.0, _LONGEST_MOVE / length)
        for _ in range(30):
            trial = derivatives(point + step)
            if trial[0] > value - 1e-14 * abs(value):
                break
            step /= 2
        else:
            break
        point = point + step
        value, gradient, hessian = trial
    return Peak(value, point)


def _highest(likelihood: Likelihood, found: list[Peak | None]) -> Peak | None:
    def merit(peak: Peak) -> float:
        # A limit wins a tie: it is the simpler model.
        return peak.value - 10 * _CONVERGED * len(
            free_coordinates(likelihood, peak.point)
        )

    regular = [peak for peak in found if peak]
    return regular[0] if len(regular) == 1 else max(regular, key=merit, default=None)


def maximise(build: Callable[[float], Likelihood]) -> tuple[Likelihood, Array]:
    """Return the likelihood that ``build(step)`` makes, and its highest regular peak."""
    with np.errstate(all="ignore"):
        for step in _STEPS:
            likelihood = build(step)
            found = [climb(likelihood, start) for start in likelihood.starts()]
            best = _highest(likelihood, found)
            more = likelihood.restarts(best.point if best else None)
            if more:
                best = _highest(
                    likelihood, found + [climb(likelihood, s) for s in more]
                )
            if best is None:
                raise NoMaximumError(
                    "The likelihood has no regular maximum: it grows without bound as "
                    "the prior collapses onto ties (equal values, or zeros). Model or "
                    "remove the ties separately, record the data more finely, or hold "
                    "alpha fixed at a larger value."
                )
            if likelihood.resolves(best.point):
                break
    return likelihood, best.point


def covariance(hessian: Array, free: list[int]) -> Array | None:
    """Invert the observed information; ``None`` if the surface is not concave."""
    _, inverse, not_concave = dposv(-hessian[np.ix_(free, free)], np.eye(len(free)))
    return None if not_concave else inverse
