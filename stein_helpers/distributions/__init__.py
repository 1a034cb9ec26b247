"""Priors, posteriors and marginals, with SciPy's method names."""

from .base import Continuous, Distribution
from .beta_prime import BetaPrime, Lomax, StudentT
from .counts import Counts, NegativeBinomial, Poisson
from .from_scipy import FromScipy
from .gamma_power import Gamma, GammaPower, InverseGamma, SqrtInverseGamma
from .normal import Normal
from .point_mass import PointMass
from .positive import PositiveDistribution
from .truncated import TruncatedInverseGamma
from .uniform import Uniform, UniformMixture

__all__ = [
    "BetaPrime",
    "Continuous",
    "Counts",
    "Distribution",
    "FromScipy",
    "Gamma",
    "GammaPower",
    "InverseGamma",
    "Lomax",
    "NegativeBinomial",
    "Normal",
    "PointMass",
    "Poisson",
    "PositiveDistribution",
    "SqrtInverseGamma",
    "StudentT",
    "TruncatedInverseGamma",
    "Uniform",
    "UniformMixture",
]
