"""Standard errors of the hyperparameters, for those that have one."""

import math

import numpy as np

from ..models.base import Model
from ..models.moments import MomentError
from ..sample import Sample
from ..special import INFINITE
from .solver import Maximum, covariance, free_coordinates


def likelihood_errors(model: Model, maximum: Maximum) -> dict[str, float]:
    """Return standard errors from the observed information."""
    likelihood, point = maximum
    free = free_coordinates(likelihood, point)
    with np.errstate(all="ignore"):
        inverse = covariance(likelihood.derivatives(point)[2], free) if free else None
    if inverse is None:
        return {}
    slopes = likelihood.slopes(point) | {"rate": model.beta}
    names = [likelihood.names[i] for i in free]
    errors = {
        {"rate": "beta"}.get(name, name): slopes[name] * math.sqrt(variance)
        for name, variance in zip(names, np.diag(inverse), strict=True)
    }
    if INFINITE in model.params.values():
        # At a limit the usual theory fails, except for a location, which is orthogonal.
        return {name: errors[name] for name in model.locations if name in errors}
    return errors


def moment_errors(
    model: Model, sample: Sample, fixed: dict[str, float]
) -> dict[str, float]:
    """Return standard errors by the delta method, if the moments have variances."""
    equations = model.moment_equations(sample, fixed)
    statistics = np.array(list(equations.statistics()))
    if not statistics.size or model.tail_index <= 2 * equations.order:
        return {}
    means = statistics.mean(axis=1)
    # The rows of R, from a QR decomposition, are independent errors of the means.
    errors = np.asarray(np.linalg.qr(statistics.T - means, mode="r")) / sample.x.size
    nudge, solve = 1e-4, equations.solve
    try:
        pairs = [(solve(means + nudge * e), solve(means - nudge * e)) for e in errors]
    except MomentError:
        return {}
    return {
        name: math.hypot(*(up[name] - down[name] for up, down in pairs)) / (2 * nudge)
        for name in model.params.keys() - fixed.keys()
    }
