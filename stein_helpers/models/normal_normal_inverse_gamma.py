"""N-NIG: normal values whose units each have a mean as well as a variance."""

from dataclasses import dataclass

import numpy as np

from ..sample import Sample
from ..special import Array, Real
from .normal_family import NormalModel, mean_and_squares


@dataclass(frozen=True, kw_only=True)
class NormalNormalInverseGamma(NormalModel):
    """X is N(m, θ), the unit's mean m is N(μ, θ/κ), and θ is IG(α, β).

    One value per unit cannot separate κ from β, so ``fit`` needs ``kappa=`` or
    ``groups=``. The parameter estimated for each unit is its variance θ.

    Examples
    --------
    >>> NormalNormalInverseGamma(mu=0, kappa=1, alpha=3, beta=1).posterior(2)
    InverseGamma(alpha=3.5, beta=0.5)
    """

    kappa: float

    def evidence(self, sample: Sample) -> tuple[Real, Real]:
        # Replicates share their mean, so their statistics do not simply add up.
        j, (mean, squares) = sample.sizes, mean_and_squares(sample)
        between = self.kappa * j / (self.kappa + j) * (mean - self.mu) ** 2
        return j / 2, (squares + between) / 2

    @np.errstate(all="ignore")
    def draw(self, design: Sample, rng: np.random.Generator) -> tuple[Array, Array]:
        theta = self.prior.rvs(design.n_units, rng=rng)
        mean = rng.normal(self.mu, np.sqrt(theta / self.kappa))
        noise = design.spread(np.sqrt(theta)) * rng.standard_normal(design.x.size)
        return theta, design.spread(mean) + noise

    def log_sampling(self, sample: Sample, theta: Array) -> float:
        k, total = self.evidence(sample)
        shared_mean = np.log1p(sample.sizes / self.kappa) / 2
        return -float(
            np.sum(k * np.log(2 * np.pi * theta) + total / theta + shared_mean)
        )

    @classmethod
    def check_fittable(cls, sample: Sample, fixed: dict[str, float]) -> None:
        super().check_fittable(sample, fixed)
        if "kappa" in fixed:
            return
        if not sample.has_replicates:
            raise ValueError(
                "With one value per unit, kappa and beta cannot be told apart. Pass "
                "kappa=, or pass groups= with several values in some groups."
            )
        if sample.replicates_agree(0):
            raise ValueError(
                "The values within every group are ties, so there is no variance to "
                "estimate. Remove the duplicates and pass kappa=."
            )
