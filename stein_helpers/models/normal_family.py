"""What N-IG and N-NIG share. N-IG is N-NIG with κ at its limit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..checks import REAL
from ..distributions import Distribution, InverseGamma, Normal, StudentT
from ..likelihoods import Likelihood, NormalLikelihood
from ..sample import Sample
from ..special import INFINITE, Array, Real
from .base import Model
from .moments import MomentEquations, match_prior, powers


def mean_and_squares(sample: Sample) -> tuple[Array, Real]:
    """Return each unit's mean, and its sum of squares about that mean."""
    if sample.codes is None:
        return sample.x, 0.0
    mean = sample.total(sample.x) / sample.sizes
    deviations = sample.spread(mean)
    deviations -= sample.x
    return mean, sample.total(np.square(deviations, out=deviations))


def _inflation(params: dict[str, float]) -> float:
    """Return the variance of one observation about μ, as a multiple of θ."""
    return 1 + 1 / params.get("kappa", INFINITE)


@dataclass(frozen=True, kw_only=True)
class NormalModel(Model):
    """A model of normal observations centred on μ, whose marginal is Student's t."""

    mu: float

    prior_family = InverseGamma
    support = REAL
    locations = ("mu",)

    def sampling(self, theta: Real, known: Real) -> Distribution:
        scale = np.sqrt(_inflation(self.params) * theta)
        return Normal.unchecked(loc=self.mu, scale=scale)

    def statistics(self, x: Array, known: Real) -> tuple[Real, Real]:
        return 0.5, (x - self.mu) ** 2 / (2 * _inflation(self.params))

    def spread_marginal(self, known: Real) -> Distribution:
        scale = math.sqrt(_inflation(self.params) / (self.alpha * self.beta))
        return StudentT(df=2 * self.alpha, loc=self.mu, scale=scale)

    @property
    def tail_index(self) -> float:
        return 2 * self.alpha

    @classmethod
    def check_fittable(cls, sample: Sample, fixed: dict[str, float]) -> None:
        if (
            sample.extremes[0]
            == sample.extremes[1]
            == fixed.get("mu", sample.extremes[0])
        ):
            raise ValueError(
                f"The sample is constant: all {sample.x.size} values are "
                f"{sample.extremes[0]:g}, so there is no variance to estimate."
            )

    @classmethod
    def likelihood(
        cls, sample: Sample, fixed: dict[str, float], step: float
    ) -> Likelihood:
        named = cls.with_rate(fixed) | (
            {} if "kappa" in cls.names() else {"kappa": INFINITE}
        )
        return NormalLikelihood(
            sample.sizes, *mean_and_squares(sample), named, step / 2
        )

    @classmethod
    def moment_equations(
        cls, sample: Sample, fixed: dict[str, float]
    ) -> MomentEquations:
        """Return equations for the mean, the variance and the fourth moment."""
        order = 2 * len({"alpha", "beta"} - fixed.keys())
        centre = fixed["mu"] if "mu" in fixed else float(sample.x.mean())
        unit = np.abs(sample.x - centre).max()

        def statistics() -> Iterator[Array]:
            return powers((sample.x - centre) / unit, max(order, 1))

        def solve(means: Array) -> dict[str, float]:
            shift = 0.0 if "mu" in fixed else means[0]
            raw = np.array([1.0, *means])

            def about_mu(j: int) -> float:
                return sum(
                    math.comb(j, i) * raw[i] * (-shift) ** (j - i) for i in range(j + 1)
                )

            # In units of `variance`, E[(X - μ)²] is E[θ] and E[(X - μ)⁴] is 3 E[θ²].
            variance = unit**2 / _inflation(fixed)
            moments = [
                about_mu(j) / factor for j, factor in ((2, 1), (4, 3)) if j <= order
            ]
            scaled = fixed | (
                {"beta": fixed["beta"] * variance} if "beta" in fixed else {}
            )
            prior = match_prior(InverseGamma, np.array(moments), scaled)
            prior |= {"beta": prior["beta"] / variance} if prior else {}
            return prior | {"mu": centre + unit * shift}

        return MomentEquations(statistics, solve, max(order, 1))
