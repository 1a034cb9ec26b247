"""The two ways to estimate hyperparameters: likelihood and moments."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..checks import check_choice
from ..likelihoods import Likelihood
from ..models.base import Model
from ..sample import Sample
from ..special import INFINITE, Array
from .solver import Maximum, maximise

#: Squares, and products with the stand-in for infinity, must stay within a double.
LARGEST_VALUE = 1e100
SMALLEST_SHAPE, LARGEST_SHAPE = 1e-300, 1e20


class Estimate(NamedTuple):
    """A model, and the maximum of the likelihood if that is how it was found."""

    model: Model
    maximum: Maximum | None = None


def estimate(
    family: type[Model], sample: Sample, fixed: dict[str, float], method: str
) -> Estimate:
    """Estimate the free hyperparameters from data that have been read and checked."""
    check_choice(method, "method", ("mle", "moments"))
    if sample.x.ndim > 1:
        raise ValueError(f"x must be one column of values, not shape {sample.x.shape}.")
    if len(fixed) == len(family.names()) and sample.n_units:
        return Estimate(family(**fixed))
    if sample.n_units < 2:
        noun = "values" if sample.codes is None else "groups"
        raise ValueError(
            f"A prior describes how units differ, so a fit needs at least two {noun}: "
            f"got {sample.n_units}."
        )
    for name, value in fixed.items():
        is_shape = name not in ("beta", *family.locations)
        if is_shape and not SMALLEST_SHAPE <= value <= LARGEST_SHAPE:
            raise ValueError(
                f"A fit can hold {name} fixed up to {LARGEST_SHAPE:g}, and down to "
                f"{SMALLEST_SHAPE:g}."
            )
    magnitude = max(map(abs, sample.extremes))
    if magnitude and not 1 / LARGEST_VALUE <= magnitude <= LARGEST_VALUE:
        raise ValueError(
            f"x reaches {magnitude:g}, but a fit needs magnitudes between "
            f"{1 / LARGEST_VALUE:g} and {LARGEST_VALUE:g}. Change its units."
        )
    family.check_fittable(sample, fixed)
    return (_by_likelihood if method == "mle" else _by_moments)(family, sample, fixed)


def _by_likelihood(
    family: type[Model], sample: Sample, fixed: dict[str, float]
) -> Estimate:
    def model_at(likelihood: Likelihood, point: Array) -> Model:
        model = family.from_rate(likelihood.parameters(point), fixed)
        if model.alpha < INFINITE:
            return model
        # The point prior has a closed form, which is exact where condensing is not.
        return model.with_point_prior(model.pooled(sample))

    maximum = maximise(
        partial(family.likelihood, sample, fixed),
        lambda likelihood, point: model_at(likelihood, point).log_marginal(sample),
    )
    return Estimate(model_at(*maximum), maximum)


def _by_moments(
    family: type[Model], sample: Sample, fixed: dict[str, float]
) -> Estimate:
    if sample.codes is not None:
        raise ValueError('method="moments" cannot use groups. Use method="mle".')
    equations = family.moment_equations(sample, fixed)
    means = np.array([statistic.mean() for statistic in equations.statistics()])
    with np.errstate(all="ignore"):
        return Estimate(family(**equations.solve(means) | fixed))
