"""P-G: Poisson counts whose rates follow a gamma."""

from dataclasses import dataclass

from ..checks import COUNTS
from ..distributions import Distribution, Gamma, NegativeBinomial, Poisson
from ..special import Array, Real
from .base import Model


@dataclass(frozen=True, kw_only=True)
class PoissonGamma(Model):
    """X is Poisson with mean tθ, and θ is G(α, β). The marginal is negative binomial.

    The exposure t is 1 unless a method is given ``exposure=``.

    Examples
    --------
    >>> PoissonGamma(alpha=2, beta=1).posterior(5, exposure=3)
    Gamma(alpha=7, beta=4)
    """

    prior_family = Gamma
    support = COUNTS
    known_name = "exposure"
    known_default = 1.0

    def sampling(self, theta: Real, known: Real) -> Distribution:
        return Poisson.unchecked(mu=known * theta)

    def statistics(self, x: Array, known: Real) -> tuple[Real, Real]:
        return x, known

    def spread_marginal(self, known: Real) -> Distribution:
        return NegativeBinomial(alpha=self.alpha, beta=self.beta / known)

    @classmethod
    def unbiased_power(cls, x: Array, known: Real, order: int) -> Array:
        return x / known if order == 1 else x * (x - 1) / known**2
