"""G-G: gamma values whose rates follow a gamma."""

from dataclasses import dataclass

from ..distributions import Distribution, Gamma, InverseGamma
from ..special import Array, Real
from .free_shape import FreeShapeModel


@dataclass(frozen=True, kw_only=True)
class GammaGamma(FreeShapeModel):
    """X is G(v, θ), and θ is G(α, β). The marginal is beta-prime(v, α), scale β.

    Examples
    --------
    >>> GammaGamma(alpha=4, beta=2, v=2).posterior(1)
    Gamma(alpha=6, beta=3)
    """

    prior_family = Gamma
    shapes = ("v", "alpha")

    def sampling(self, theta: Real, known: Real) -> Distribution:
        return Gamma.from_rate(self.v, theta)

    def statistics(self, x: Array, known: Real) -> tuple[Real, Real]:
        return self.v, x

    def noiseless_marginal(self) -> Distribution:
        return InverseGamma(alpha=self.alpha, beta=1 / (self.beta * self.v))
