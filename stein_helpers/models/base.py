"""What users call on a hierarchical model, and how their arguments are read."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..checks import (
    as_count,
    as_parameter,
    check_choice,
)
from ..distributions import Distribution, PositiveDistribution
from ..distributions.base import Seed
from ..reading import read_sample
from ..sample import Sample
from ..special import Array, Real
from .conjugate import ConjugateModel
from .marginal import MarginalFamily

if TYPE_CHECKING:
    from ..fitting import Fit, GoodnessOfFit


@dataclass(frozen=True, kw_only=True)
class Model(ConjugateModel):
    """Each unit draws its θ from a prior, and then its observations given θ.

    A model names its ``prior_family`` and writes four short methods: ``sampling``,
    ``statistics``, ``spread_marginal`` and ``unbiased_power``. The rest follows.
    """

    @property
    def marginal(self) -> Any:
        """The distribution of one observation from a unit drawn at random."""
        return self.marginal_with_default(self.known_default)

    def posterior(
        self, x: Any, *, groups: Any = None, **known: Any
    ) -> PositiveDistribution:
        """Return the posterior of θ for each value of ``x``, or for each group.

        Groups come in order of first appearance, and the result's ``labels`` names
        them. Counts take ``exposure=``; sample variances need ``df=``.
        """
        sample = self.read(x, groups, known)
        posterior = self.update(sample)
        return posterior.unchecked(sample.labels, **posterior.parameters)

    def simulate(
        self, n: int, *, rng: Seed = None, groups: Any = None, **known: Any
    ) -> tuple[Array, Array]:
        """Return ``(theta, x)`` for ``n`` observations, each with a θ of its own.

        With ``groups``, a label for each observation, there is one θ per group.
        """
        design = self.read(np.ones(as_count(n, "n", least=0)), groups, known)
        return self.draw(design, np.random.default_rng(rng))

    def goodness_of_fit(self, x: Any, **known: Any) -> "GoodnessOfFit":
        """Test data against this marginal, with hyperparameters known in advance.

        For hyperparameters estimated from the same data use ``fit.goodness_of_fit``.
        """
        from ..fitting import plain_test

        sample = self.read(x, None, known)
        return plain_test(sample, self.mixture(sample.known), 0)

    @classmethod
    def fit(
        cls,
        x: Any,
        *,
        method: str = "mle",
        groups: Any = None,
        nan_policy: str = "raise",
        **options: Any,
    ) -> "Fit":
        """Estimate the hyperparameters from many units.

        Parameters
        ----------
        x
            The observations: a list, an array, or one column of a data frame.
        method
            ``"mle"`` (maximum likelihood) or ``"moments"``.
        groups
            A label for each observation. Those with the same label share one θ.
        nan_policy
            ``"raise"``, or ``"omit"`` to leave missing values out of the fit.
        **options
            Hyperparameters to hold fixed, such as ``v=2``, and the model's
            ``exposure=`` or ``df=``.
        """
        from ..fitting import fit_sample

        check_choice(nan_policy, "nan_policy", ("raise", "omit"))
        fixed = {}
        for name in cls.names():
            if (value := options.pop(name, None)) is not None:
                fixed[name] = cls._checked(name, value)
        sample = cls.read(x, groups, options, nan_policy=nan_policy, any_order=True)
        return fit_sample(cls, sample, fixed, method)

    @classmethod
    def _known(cls, options: dict[str, Any]) -> Any:
        """Return the exposure or df among the options, and refuse any other."""
        for name in options:
            if name != cls.known_name:
                raise TypeError(f"{cls.__name__} has no option {name}= here.")
        known = options.get(cls.known_name)
        if cls.known_name and known is None and cls.known_default is None:
            raise TypeError(f"{cls.__name__} needs {cls.known_name}=.")
        return cls.known_default if known is None else known

    @classmethod
    def read(cls, x: Any, groups: Any, options: dict[str, Any], **how: Any) -> Sample:
        """Check data against this model's support and options."""
        return read_sample(
            x,
            cls.support,
            known=cls._known(options),
            known_name=cls.known_name,
            groups=groups,
            **how,
        )

    def marginal_with_default(self, known: Real) -> Any:
        """Return the marginal as users see it, with a default exposure or df."""
        if not self.known_name:
            return self.mixture(None)

        return MarginalFamily(self._checked_mixture, self.known_name, known)

    def _checked_mixture(self, **options: Any) -> Distribution:
        return self.mixture(as_parameter(self._known(options), self.known_name))
