"""Sample variances of normal data, whose true variances follow an inverse gamma."""

from dataclasses import dataclass

from ..distributions import BetaPrime, Distribution, Gamma, InverseGamma
from ..likelihoods import GammaLikelihood, Likelihood
from ..sample import Sample
from ..special import Array, Real
from .base import Model


@dataclass(frozen=True, kw_only=True)
class ChiSquareInverseGamma(Model):
    """X is θ χ²(d) / d, and θ is IG(α, β). The marginal is a scaled F.

    Every method needs ``df=``: the degrees of freedom d, one number or one per
    variance. ``delta_s`` is limma's moderated variance, for a prior with 2α degrees
    of freedom and variance 1 / (αβ).

    Examples
    --------
    >>> ChiSquareInverseGamma(alpha=3, beta=0.5).posterior(1.5, df=4)
    InverseGamma(alpha=5, beta=0.2)
    """

    prior_family = InverseGamma
    known_name = "df"

    def sampling(self, theta: Real, known: Real) -> Distribution:
        return Gamma.from_rate(known / 2, known / (2 * theta))

    def statistics(self, x: Array, known: Real) -> tuple[Real, Real]:
        return known / 2, known / 2 * x

    def spread_marginal(self, known: Real) -> Distribution:
        return BetaPrime(a=known / 2, b=self.alpha, scale=2 / (known * self.beta))

    @classmethod
    def unbiased_power(cls, x: Array, known: Real, order: int) -> Array:
        return x if order == 1 else x**2 * known / (known + 2)

    @classmethod
    def check_fittable(cls, sample: Sample, fixed: dict[str, float]) -> None:
        sample.refuse_zeros("a variance of zero")

    @classmethod
    def likelihood(
        cls, sample: Sample, fixed: dict[str, float], step: float
    ) -> Likelihood:
        # The degrees of freedom, unlike their halves, fit in a frequency table.
        df, total = sample.total(sample.known), sample.total(sample.known * sample.x)
        total /= 2
        return GammaLikelihood(df, total, cls.with_rate(fixed) | {"v": 0.5}, step)
