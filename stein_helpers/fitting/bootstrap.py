"""The fit test that allows for fitting: simulate from the fit, and fit again."""

import numpy as np

from ..distributions import Distribution
from ..models.base import Model
from ..sample import Sample
from .estimate import estimate
from .goodness import GoodnessOfFit, distance

_AT_ONCE = 2**16  # Values held at a time.


def _resamples(
    model: Model,
    marginal: Distribution,
    design: Sample,
    count: int,
    rng: np.random.Generator,
) -> list[Sample]:
    """Return samples from the model, with the same groups and exposures or df."""
    if design.codes is None and marginal.elementary:
        draws = marginal.rvs((count, design.x.size), rng=rng)
    else:
        draws = [model.draw(design, rng)[1] for _ in range(count)]
    return [design.with_values(x) for x in np.asarray(draws, float)]


def bootstrap_test(
    model: Model,
    sample: Sample,
    fixed: dict[str, float],
    method: str,
    wanted: int,
    rng: np.random.Generator,
) -> GoodnessOfFit:
    """Count the resamples that are as far from their fits as the data from theirs."""
    marginal = model.mixture(sample.known)
    test, observed = distance(sample, marginal)
    # Counts can tie with the observed statistic, and a tie counts as far.
    mark, done, as_far, redrawn = observed * (1 - 1e-9), 0, 0, 0
    while done < wanted:
        # Doing one kind of work for many resamples in a row keeps it in the cache.
        count, refits = min(wanted - done, 1 + _AT_ONCE // sample.x.size), []
        for resample in _resamples(model, marginal, sample, count, rng):
            try:
                refit = estimate(type(model), resample, fixed, method).model
                refits.append((resample, refit))
            except ValueError as error:
                redrawn += 1
                if redrawn > 20 * (done + len(refits) + 5):
                    raise ValueError(
                        "This fit cannot be tested, as its samples can hardly ever be "
                        "refitted: its tail may be too heavy to simulate. The last "
                        f"sample gave this error. {error}"
                    ) from error
        for resample, refit in refits:
            as_far += distance(resample, refit.mixture(sample.known), mark)[1] >= mark
        done += len(refits)
    return GoodnessOfFit(test, observed, (1 + as_far) / (1 + wanted), wanted, redrawn)
