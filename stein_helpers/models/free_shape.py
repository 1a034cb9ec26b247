"""What G-G and IG-IG share: a shape v of the observations, which is fitted too.

The two are one model, as 1/X and 1/θ turn either into the other.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..distributions import BetaPrime, Distribution
from ..likelihoods import FreeShapeLikelihood, GammaLikelihood, Likelihood
from ..sample import Sample
from ..special import INFINITE, Array, Real
from .base import Model
from .moments import MomentEquations, match_beta_prime, powers


@dataclass(frozen=True, kw_only=True)
class FreeShapeModel(Model):
    """A model with ``k = v``, whose marginal is a beta-prime with scale β."""

    v: float

    #: The hyperparameters that are the beta-prime's first and second shapes.
    shapes: ClassVar[tuple[str, str]]

    def spread_marginal(self, known: Real) -> Distribution:
        if self.v >= INFINITE:
            return self.noiseless_marginal()
        a, b = (self.params[name] for name in self.shapes)
        return BetaPrime(a=a, b=b, scale=self.beta)

    @abstractmethod
    def noiseless_marginal(self) -> Distribution:
        """Return the marginal as v grows without bound, when θ determines X."""

    @property
    def tail_index(self) -> float:
        return self.params[self.shapes[1]]

    @classmethod
    def check_fittable(cls, sample: Sample, fixed: dict[str, float]) -> None:
        low, high = sample.extremes
        sample.refuse_zeros("a value of zero")
        if "v" in fixed:
            return
        if high - low <= 1e-6 * high:
            raise ValueError(
                "The values are constant (to six digits), so they say nothing of the "
                "shape v. Hold it fixed, as in fit(x, v=2)."
            )
        if sample.has_replicates and sample.replicates_agree(1e-6):
            raise ValueError(
                "The values within every group are equal (to six digits), so v cannot "
                "be estimated. Remove the duplicates, or hold v fixed."
            )

    @classmethod
    def likelihood(
        cls, sample: Sample, fixed: dict[str, float], step: float
    ) -> Likelihood:
        terms = cls.standard().statistics(sample.x, None)[1]
        total, named = sample.total(terms), cls.with_rate(fixed)
        if "v" in fixed:
            return GammaLikelihood(sample.sizes, total, named, step)
        within = 0.0
        if sample.has_replicates:
            within = np.log(terms).sum() - sample.sizes.dot(np.log(total))
        return FreeShapeLikelihood(sample.sizes, total, named, step, within)

    @classmethod
    def moment_equations(
        cls, sample: Sample, fixed: dict[str, float]
    ) -> MomentEquations:
        order, names = 3 - len(fixed), (*cls.shapes, "beta")
        # Powers of x over its largest value cannot overflow.
        unit = sample.x.max()

        def statistics() -> Iterator[Array]:
            return powers(sample.x / unit, order)

        def solve(means: Array) -> dict[str, float]:
            a, b, scale = (fixed.get(name) for name in names)
            a, b, scale = match_beta_prime(means, a, b, scale and scale / unit)
            return dict(zip(names, (a, b, scale * unit), strict=True))

        return MomentEquations(statistics, solve, order)
