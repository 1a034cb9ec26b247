"""U-IG: uniform values whose upper ends follow an inverse gamma."""

from dataclasses import dataclass

import numpy as np

from ..distributions import (
    Distribution,
    InverseGamma,
    PointMass,
    PositiveDistribution,
    TruncatedInverseGamma,
    Uniform,
    UniformMixture,
)
from ..likelihoods import Likelihood, UniformLikelihood
from ..sample import Sample
from ..special import INFINITE, Array, Real
from .base import Model


@dataclass(frozen=True, kw_only=True)
class UniformInverseGamma(Model):
    """X is uniform from 0 to θ, and θ is IG(α, β).

    The data also rule out every θ below a unit's largest value, so the posterior is a
    truncated inverse gamma.

    Examples
    --------
    >>> UniformInverseGamma(alpha=3, beta=0.5).posterior(2)
    TruncatedInverseGamma(alpha=4, beta=0.5, lower=2)
    """

    prior_family = InverseGamma

    def sampling(self, theta: Real, known: Real) -> Distribution:
        return Uniform.unchecked(upper=theta)

    def statistics(self, x: Array, known: Real) -> tuple[Real, Real]:
        return 1.0, 0.0

    def spread_marginal(self, known: Real) -> Distribution:
        return UniformMixture(alpha=self.alpha, beta=self.beta)

    @classmethod
    def unbiased_power(cls, x: Array, known: Real, order: int) -> Array:
        return (order + 1) * x**order

    def update(self, sample: Sample) -> PositiveDistribution:
        largest = self.raw(sample)
        if self.alpha >= INFINITE:
            return PointMass.unchecked(value=np.maximum(largest, self.prior.mean()))
        return TruncatedInverseGamma.unchecked(
            alpha=np.add(self.alpha, sample.sizes),
            beta=np.float64(self.beta),
            lower=largest,
        )

    def raw(self, sample: Sample) -> Real:
        return sample.largest().copy()[()]

    def pooled(self, sample: Sample) -> float:
        return float(sample.x.max())

    @classmethod
    def likelihood(
        cls, sample: Sample, fixed: dict[str, float], step: float
    ) -> Likelihood:
        return UniformLikelihood(
            sample.sizes, sample.largest(), cls.with_rate(fixed), step
        )
