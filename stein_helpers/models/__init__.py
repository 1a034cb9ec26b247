"""The paper's model and the hierarchical models, one file each."""

from .base import Model
from .chi_square_inverse_gamma import ChiSquareInverseGamma
from .exponential_inverse_gamma import ExponentialInverseGamma
from .gamma_gamma import GammaGamma
from .inverse_gamma_inverse_gamma import InverseGammaInverseGamma
from .moments import MomentError
from .normal_inverse_gamma import NormalInverseGamma
from .normal_known_mean import NormalKnownMean
from .normal_normal_inverse_gamma import NormalNormalInverseGamma
from .poisson_gamma import PoissonGamma
from .uniform_inverse_gamma import UniformInverseGamma

__all__ = [
    "ChiSquareInverseGamma",
    "ExponentialInverseGamma",
    "GammaGamma",
    "InverseGammaInverseGamma",
    "Model",
    "MomentError",
    "NormalInverseGamma",
    "NormalKnownMean",
    "NormalNormalInverseGamma",
    "PoissonGamma",
    "UniformInverseGamma",
]
