"""The two ways to estimate hyperparameters, each with its standard errors."""

import math
from functools import partial

import numpy as np

from ..checks import check_choice
from ..likelihoods import Likelihood
from ..models.base import Model
from ..models.moments import MomentError
from ..sample import Sample
from ..special import INFINITE, Array
from .result import Fit
from .solver import covariance, free_coordinates, maximise

#: Squares, and products with the stand-in for infinity, must stay within a double.
LARGEST_VALUE = 1e100


def fit_sample(
    family: type[Model], sample: Sample, fixed: dict[str, float], method: str
) -> Fit:
    """Fit a model to data that have been read and checked."""
    check_choice(method, "method", ("mle", "moments"))
    if sample.x.ndim > 1:
        raise ValueError(f"x must be one column of values, not shape {sample.x.shape}.")
    if sample.n_units < 2:
        noun = "values" if sample.codes is None else "groups"
        raise ValueError(
            f"A prior describes how units differ, so a fit needs at least two {noun}: "
            f"got {sample.n_units}."
        )
    magnitude = max(map(abs, sample.extremes))
    if magnitude > LARGEST_VALUE or 0 < magnitude < 1 / LARGEST_VALUE:
        raise ValueError(
            f"x reaches {magnitude:g}, but a fit needs magnitudes between "
            f"{1 / LARGEST_VALUE:g} and {LARGEST_VALUE:g}. Change its units."
        )
    family.check_fittable(sample, fixed)
    estimate = _by_likelihood if method == "mle" else _by_moments
    return estimate(family, sample, fixed)


def _by_likelihood(family: type[Model], sample: Sample, fixed: dict[str, float]) -> Fit:
    likelihood, point = maximise(partial(family.likelihood, sample, fixed))
    model = family.from_rate(likelihood.parameters(point), fixed)
    if model.alpha >= INFINITE:
        # The point prior has a closed form, which is exact where condensing is not.
        model = model.with_point_prior(model.pooled(sample))
    errors = partial(_likelihood_errors, model, likelihood, point)
    return Fit(model, sample, fixed, "mle", errors)


def _likelihood_errors(
    model: Model, likelihood: Likelihood, point: Array
) -> dict[str, float]:
    """Return standard errors from the observed information."""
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


def _by_moments(family: type[Model], sample: Sample, fixed: dict[str, float]) -> Fit:
    if sample.codes is not None:
        raise ValueError('method="moments" cannot use groups. Use method="mle".')
    equations = family.moment_equations(sample, fixed)
    means = np.array([statistic.mean() for statistic in equations.statistics()])

    with np.errstate(all="ignore"):
        model = family(**equations.solve(means) | fixed)
    return Fit(
        model, sample, fixed, "moments", partial(_moment_errors, model, sample, fixed)
    )


def _moment_errors(
    model: Model, sample: Sample, fixed: dict[str, float]
) -> dict[str, float]:
    """Return standard errors by the delta method, if the moments have variances."""
    equations = model.moment_equations(sample, fixed)
    statistics = np.array(list(equations.statistics()))
    if not statistics.size or model.tail_index <= 2 * equations.order:
        return {}
    means = statistics.mean(axis=1)
    # The rows of R, from a QR decomposition, are independent errors of the means.
    errors = np.linalg.qr(statistics.T - means, mode="r") / sample.x.size
    nudge, solve = 1e-4, equations.solve
    try:
        pairs = [(solve(means + nudge * e), solve(means - nudge * e)) for e in errors]
    except MomentError:
        return {}
    return {
        name: math.hypot(*(up[name] - down[name] for up, down in pairs)) / (2 * nudge)
        for name in model.params.keys() - fixed.keys()
    }
