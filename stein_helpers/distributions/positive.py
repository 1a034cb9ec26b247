"""The expectations that losses need from the distribution of a positive parameter."""

from abc import abstractmethod
from typing import Self

import numpy as np

from ..special import Array, Real
from .base import Continuous


class PositiveDistribution(Continuous):
    """A prior or a posterior of a positive parameter θ."""

    @abstractmethod
    def power_mean(self, q: float) -> Real:
        """Return ``E[θ^q]^(1/q)``: ∞ or 0 where that expectation is infinite."""

    @abstractmethod
    def jensen_gap(self, q: float) -> Real:
        """Return ``log E[θ^q] - q E[log θ]``, without subtracting the two."""

    @abstractmethod
    def mean_log(self) -> Real:
        """Return ``E[log θ]``."""

    @abstractmethod
    def var_log(self) -> Real:
        """Return ``Var[log θ]``."""

    @abstractmethod
    def mean_log_distance(self, action: Real) -> Real:
        """Return ``E|log θ - log action|``."""

    @abstractmethod
    def size_biased(self) -> Self:
        """Return the distribution with density ``θ pdf(θ) / E[θ]``."""

    def log_density_of_log(self, theta: Array) -> Real:
        """Return the log density of log θ, at positive and finite values of θ."""
        return self.logpdf(theta) + np.log(theta)

    def log_laplace(self, c: float) -> Real:
        """Return ``log E[exp(-c θ)]``, or NaN where no closed form gives it."""
        # Only the gamma's tail is light enough for a growing exponential.
        return np.full(self.shape, np.inf if c < 0 else np.nan)

    def moment(self, order: float) -> Real:
        """Return ``E[θ^order]``, for an order of either sign."""
        if order == 0:
            return np.ones(self.shape)[()]
        with np.errstate(divide="ignore"):
            return self.power_mean(order) ** order

    def mean(self) -> Real:
        """Return ``E[θ]``, which may be infinite."""
        return self.power_mean(1)

    def squared_variation(self, q: float = 1) -> Real:
        """Return ``Var[θ^q] / E[θ^q]²``, which may be infinite."""
        second = self.jensen_gap(2 * q)
        with np.errstate(invalid="ignore"):
            finite = np.expm1(second - 2 * self.jensen_gap(q))
        return np.where(second == np.inf, np.inf, finite)[()]

    def var(self) -> Real:
        """Return the variance, which may be infinite."""
        return self.mean() ** 2 * self.squared_variation()

    def std(self) -> Real:
        """Return the standard deviation."""
        return np.sqrt(self.var())
