"""Estimate a model's hyperparameters, and work with the result."""

from .goodness import GoodnessOfFit, plain_test
from .result import Fit, fit_sample

__all__ = ["Fit", "GoodnessOfFit", "fit_sample", "plain_test"]
