"""Exp-IG: exponential waiting times whose means follow an inverse gamma."""

import math
from dataclasses import dataclass

from ..distributions import Distribution, Gamma, InverseGamma, Lomax
from ..special import Array, Real
from .base import Model


@dataclass(frozen=True, kw_only=True)
class ExponentialInverseGamma(Model):
    """X is exponential with mean θ, and θ is IG(α, β). The marginal is Lomax.

    Examples
    --------
    >>> ExponentialInverseGamma(alpha=3, beta=0.5).posterior(2)
    InverseGamma(alpha=4, beta=0.25)
    """

    prior_family = InverseGamma

    def sampling(self, theta: Real, known: Real) -> Distribution:
        return Gamma.from_rate(1, 1 / theta)

    def statistics(self, x: Array, known: Real) -> tuple[Real, Real]:
        return 1.0, x

    def spread_marginal(self, known: Real) -> Distribution:
        return Lomax.unchecked(b=self.alpha, scale=1 / self.beta)

    @classmethod
    def unbiased_power(cls, x: Array, known: Real, order: int) -> Array:
        return x**order / math.factorial(order)
