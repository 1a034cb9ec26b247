"""The mathematics that every hierarchical model shares: the conjugate update."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from typing import Any, ClassVar, Self

import numpy as np

from ..checks import (
    NONNEGATIVE,
    POSITIVE,
    REAL,
    Domain,
    as_number,
)
from ..distributions import Distribution, GammaPower, PointMass, PositiveDistribution
from ..likelihoods import GammaLikelihood, Likelihood
from ..sample import Sample
from ..special import INFINITE, Array, Real
from .moments import MomentEquations, match_prior


@dataclass(frozen=True, kw_only=True)
class ConjugateModel(ABC):
    """A prior, a distribution of observations, and the update that joins them."""

    alpha: float
    beta: float

    prior_family: ClassVar[type[GammaPower]]
    #: The values that an observation may take.
    support: ClassVar[Domain] = NONNEGATIVE
    #: The keyword for a known quantity that comes with each observation, if any.
    known_name: ClassVar[str] = ""
    known_default: ClassVar[float | None] = None
    #: The hyperparameters that may be zero or negative.
    locations: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        for name, value in self.params.items():
            vars(self)[name] = self._checked(name, value)

    # What a model defines.

    @abstractmethod
    def sampling(self, theta: Real, known: Real) -> Distribution:
        """Return the distribution of an observation, given θ."""

    @abstractmethod
    def statistics(self, x: Array, known: Real) -> tuple[Real, Real]:
        """Return what each observation adds to the prior's shape and rate: k and T."""

    @abstractmethod
    def spread_marginal(self, known: Real) -> Distribution:
        """Return the marginal of an observation, when the prior is not a point."""

    @classmethod
    def unbiased_power(cls, x: Array, known: Real, order: int) -> Array:
        """Return an unbiased estimate of ``θ ** order`` from each observation."""
        raise ValueError(f'{cls.__name__} has no moment estimates. Use method="mle".')

    # What follows from that.

    @property
    def params(self) -> dict[str, float]:
        """The hyperparameters, by name."""
        return dict(vars(self))

    @property
    def prior(self) -> PositiveDistribution:
        """The distribution of θ among units."""
        prior = self.prior_family.unchecked(
            alpha=np.float64(self.alpha), beta=np.float64(self.beta)
        )
        return (
            PointMass.unchecked(value=prior.mean()) if self.alpha >= INFINITE else prior
        )

    @classmethod
    @cache
    def names(cls) -> tuple[str, ...]:
        """Return the names of the hyperparameters."""
        return tuple(field.name for field in fields(cls))

    @classmethod
    @cache
    def standard(cls) -> Self:
        """Return the model whose hyperparameters are all 1."""
        return cls(**dict.fromkeys(cls.names(), 1.0))

    @classmethod
    def _checked(cls, name: str, value: Any) -> float:
        return as_number(value, name, REAL if name in cls.locations else POSITIVE)

    def mixture(self, known: Real) -> Distribution:
        """Return the marginal of an observation, at a point prior too."""
        if self.alpha >= INFINITE:
            return self.sampling(self.prior.mean(), known)
        return self.spread_marginal(known)

    def evidence(self, sample: Sample) -> tuple[Real, Real]:
        """Return each unit's k and T: the sums over its observations."""
        k, total = self.statistics(sample.x, sample.known)
        return sample.total(k), sample.total(total)

    def update(self, sample: Sample) -> PositiveDistribution:
        """Return each unit's posterior."""
        prior, evidence = self.prior, self.evidence(sample)
        if isinstance(prior, GammaPower):
            return prior.updated(*evidence)
        return PointMass.unchecked(
            value=np.full(np.broadcast(*evidence).shape, prior.mean())[()]
        )

    def _own_estimate(self, k: Real, total: Real) -> Real:
        with np.errstate(divide="ignore"):
            return np.divide(k, total) if self.prior_family.power > 0 else total / k

    def raw(self, sample: Sample) -> Array:
        """Return each unit's maximum likelihood estimate of θ, with no prior."""
        return self._own_estimate(*self.evidence(sample))

    def pooled(self, sample: Sample) -> float:
        """Return the maximum likelihood estimate of one θ shared by all units."""
        return float(self._own_estimate(*map(np.mean, self.evidence(sample))))

    def with_point_prior(self, theta: float) -> Self:
        """Return this model with a prior that is a point at θ."""
        if self.prior_family.power > 0:
            return replace(self, alpha=INFINITE, beta=INFINITE / theta)
        beta = 1 / (INFINITE * theta)
        # Rounding must not put a uniform's upper end below its largest value.
        if 1 / (INFINITE * beta) < theta:
            beta = math.nextafter(beta, 0)
        return replace(self, alpha=INFINITE, beta=beta)

    @np.errstate(all="ignore")  # At tiny shapes a draw can round to 0 or ∞.
    def draw(self, design: Sample, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return a θ for each unit of a design, and then its observations."""
        theta = self.prior.rvs(design.n_units, rng=rng)
        x = self.sampling(design.spread(theta), design.known).rvs(
            design.x.size, rng=rng
        )
        return theta, x

    def log_sampling(self, sample: Sample, theta: Array) -> float:
        """Return the log density of all the data, given each unit's θ."""
        density = self.sampling(sample.spread(theta), sample.known).log_density(
            sample.x
        )
        return float(density.sum())

    def log_marginal(self, sample: Sample) -> float:
        """Return the marginal log-likelihood."""
        if sample.codes is None:
            return float(self.mixture(sample.known).log_density(sample.x).sum())
        # Bayes' rule, at any θ: marginal = likelihood x prior / posterior.
        posterior = self.update(sample)
        theta = posterior.power_mean(self.prior_family.power)
        ratio = 0.0
        if self.alpha < INFINITE:
            ratio = np.sum(self.prior.logpdf(theta) - posterior.logpdf(theta))
        return self.log_sampling(sample, theta) + float(ratio)

    # What fitting asks of a model.

    @property
    def tail_index(self) -> float:
        """The order from which the marginal's moments are infinite."""
        return self.alpha if self.prior_family.power < 0 else math.inf

    @classmethod
    def check_fittable(cls, sample: Sample, fixed: dict[str, float]) -> None:
        """Raise a ``ValueError`` if the data cannot inform the free hyperparameters."""
        if sample.extremes == (0, 0):
            raise ValueError(
                f"All {sample.x.size} values are zero, so the data put θ at zero and "
                "say nothing of how it varies. A fit needs a positive value."
            )

    @classmethod
    def with_rate(cls, fixed: dict[str, float]) -> dict[str, float]:
        """Name fixed hyperparameters as a likelihood does, with the rate for β."""
        named = dict(fixed)
        if "beta" in named:
            named["rate"] = cls.prior_family.swap_rate(named.pop("beta"))
        return named

    @classmethod
    def from_rate(cls, named: dict[str, float], fixed: dict[str, float]) -> Self:
        """Build the model from hyperparameters named as a likelihood does."""
        # The others are valid already, and checking them again would slow a small fit.
        beta = fixed.get("beta") or cls.prior_family.swap_rate(named["rate"])
        model, named = cls.__new__(cls), named | {"beta": as_number(beta, "beta")}
        for name in cls.names():
            vars(model)[name] = named[name]
        return model

    @classmethod
    def likelihood(
        cls, sample: Sample, fixed: dict[str, float], step: float
    ) -> Likelihood:
        """Return the likelihood to maximise, on data condensed to bins of ``step``."""
        k, total = cls.standard().evidence(sample)
        return GammaLikelihood(k, total, cls.with_rate(fixed), step)

    @classmethod
    def moment_equations(
        cls, sample: Sample, fixed: dict[str, float]
    ) -> MomentEquations:
        """Return the moment equations: they match the prior's E[θ] and E[θ²]."""
        order = 2 - len(fixed)

        def statistics() -> Iterator[Array]:
            for power in range(1, order + 1):
                yield cls.unbiased_power(sample.x, sample.known, power)

        solve = partial(match_prior, cls.prior_family, fixed=fixed)
        return MomentEquations(statistics, solve, order)
