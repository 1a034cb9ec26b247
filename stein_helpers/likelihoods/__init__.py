"""Marginal log-likelihoods of the hyperparameters, with derivatives and starts.

A model chooses its likelihood here; ``fitting`` maximises it.
"""

from .base import Likelihood, NoMaximumError
from .free_shape import FreeShapeLikelihood
from .gamma import GammaLikelihood
from .normal import NormalLikelihood
from .uniform import UniformLikelihood

__all__ = [
    "FreeShapeLikelihood",
    "GammaLikelihood",
    "Likelihood",
    "NoMaximumError",
    "NormalLikelihood",
    "UniformLikelihood",
]
