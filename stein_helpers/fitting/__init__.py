"""Estimate a model's hyperparameters, and work with the result."""

from .estimate import fit_sample
from .goodness import GoodnessOfFit, plain_test
from .result import Fit

__all__ = ["Fit", "GoodnessOfFit", "fit_sample", "plain_test"]
