"""IG-IG: inverse gamma values whose rates follow an inverse gamma."""

from dataclasses import dataclass

from ..checks import POSITIVE
from ..distributions import Distribution, Gamma, InverseGamma
from ..special import Array, Real
from .free_shape import FreeShapeModel


@dataclass(frozen=True, kw_only=True)
class InverseGammaInverseGamma(FreeShapeModel):
    """X is IG(v, θ), and θ is IG(α, β). The marginal is beta-prime(α, v), scale β.

    Examples
    --------
    >>> InverseGammaInverseGamma(alpha=2, beta=2, v=5).posterior(2)
    InverseGamma(alpha=7, beta=1)
    """

    prior_family = InverseGamma
    support = POSITIVE
    shapes = ("alpha", "v")

    def sampling(self, theta: Real, known: Real) -> Distribution:
        return InverseGamma.from_rate(self.v, 1 / theta)

    def statistics(self, x: Array, known: Real) -> tuple[Real, Real]:
        return self.v, 1 / x

    def noiseless_marginal(self) -> Distribution:
        return Gamma(alpha=self.alpha, beta=self.v / self.beta)
