"""A fitted model: its hyperparameters, posteriors, table, test and picture."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..checks import Domain, as_count, as_number, check_choice
from ..distributions import PositiveDistribution
from ..distributions.base import Seed
from ..estimates import bayes_estimate, summarize
from ..losses import LossLike
from ..models.base import Model
from ..sample import Sample
from ..special import INFINITE, Real
from .bootstrap import bootstrap_test
from .errors import likelihood_errors, moment_errors
from .estimate import estimate
from .goodness import GoodnessOfFit, plain_test
from .intervals import full_intervals
from .report import describe
from .solver import Maximum

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_LEVEL = Domain("between 0 and 1, such as 0.95", 1e-6, highest=1 - 1e-6)


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """What a model's ``fit`` returns. Print it for a summary.

    Attributes
    ----------
    model : Model
        The model at the estimates. At a limit it holds a huge stand-in for infinity.
    fixed
        The hyperparameters that were given, not estimated.
    method
        ``"mle"`` or ``"moments"``.
    """

    model: Model
    _sample: Sample
    fixed: dict[str, float]
    method: str
    _maximum: Maximum | None = None

    @cached_property
    def sample(self) -> Sample:
        """The data, with their units in the user's order."""
        return self._sample.in_order()

    @property
    def n_fitted(self) -> int:
        """How many hyperparameters were estimated."""
        return len(self.model.params) - len(self.fixed)

    @property
    def limits(self) -> list[str]:
        """The hyperparameters that ran off to infinity."""
        values = self.model.params
        return [
            name
            for name in values
            if values[name] == INFINITE and name not in self.fixed and name != "beta"
        ]

    @property
    def boundary(self) -> str | None:
        """The limit at which the likelihood is highest, or ``None``.

        It is ``"point prior"``, ``"infinite v"``, ``"infinite kappa"``, or
        ``"point prior and infinite kappa"``.
        """
        names = (
            "point prior" if n == "alpha" else f"infinite {n}" for n in self.limits
        )
        return " and ".join(names) or None

    @property
    def params(self) -> dict[str, float]:
        """The hyperparameters by name, with their limits (0 or ∞) at a boundary."""
        params = self.model.params | dict.fromkeys(self.limits, math.inf)
        if {"alpha", "v"} & set(self.limits):
            grows = ("alpha" in self.limits) == (self.model.prior_family.power > 0)
            params["beta"] = math.inf if grows else 0.0
        return params

    @cached_property
    def stderr(self) -> dict[str, float]:
        """Standard errors by name; NaN where there is none.

        There is none for a fixed hyperparameter, at a limit (except for μ), or for
        moment estimates whose sample moments have infinite variance.
        """
        errors = {}
        if self._maximum:
            errors = likelihood_errors(self.model, self._maximum)
        elif self.n_fitted:
            errors = moment_errors(self.model, self.sample, self.fixed)
        return dict.fromkeys(self.model.params, math.nan) | errors

    @cached_property
    def log_likelihood(self) -> float:
        """The exact marginal log-likelihood of the data, constants included."""
        return self.model.log_marginal(self._sample)

    @property
    def marginal(self) -> Any:
        """The fitted distribution of one observation, at the data's exposures or df."""
        return self.model.marginal_with_default(self._sample.labelled_known())

    @property
    def prior(self) -> PositiveDistribution:
        """The fitted prior."""
        self._require_theta()
        return self.model.prior

    def _require_theta(self) -> None:
        if "v" in self.limits:
            raise ValueError(
                "θ cannot be estimated from these data: the likelihood is highest as v "
                "grows without bound, and θ runs off with it. Fix v, as in "
                "fit(x, v=2), or pass groups= so that replicates can show it."
            )

    def _peak(self) -> Maximum:
        """Return the likelihood's maximum, on which full intervals rest in any fit."""
        if self._maximum:
            return self._maximum
        by_likelihood = fit_sample(type(self.model), self.sample, self.fixed, "mle")
        by_likelihood._require_theta()
        return by_likelihood._peak()

    def posterior(self, x: Any = None, **design: Any) -> PositiveDistribution:
        """Return the posteriors of the fitted units, or of new data ``x``.

        New data take ``groups=``, ``exposure=`` or ``df=`` as the model's own
        ``posterior`` does. One exposure or df common to the fitted data carries over.
        """
        self._require_theta()
        if x is None:
            if design:
                raise TypeError(f"{', '.join(design)} must come with new data x.")
            return self.model.update(self.sample).map(
                self.sample.restore, self.sample.labels
            )
        name = self.model.known_name
        if name and design.get(name) is None:
            if np.ndim(self.sample.known):
                raise ValueError(
                    f"The fit used one {name} per value: pass {name}= too."
                )
            design[name] = self.sample.known
        return self.model.posterior(x, **design)

    def table(
        self,
        *,
        level: float = 0.95,
        interval: str = "full",
        loss: LossLike | None = None,
    ) -> "pd.DataFrame":
        """Return one row per unit, under the data's labels and in their order.

        The columns are ``raw``, ``delta_s``, ``delta_2``, ``pesl_s``, ``lower`` and
        ``upper``. ``raw`` is the unit's own maximum likelihood estimate of θ, given any
        fitted v, μ or κ. An omitted unit keeps its row, filled with NaN.

        Parameters
        ----------
        level
            The probability that an interval holds its θ.
        interval
            ``"full"`` allows for the uncertainty in the fitted prior. ``"plug-in"``
            treats the prior as known, and is too short when units are few. The point
            estimates always use the fitted prior as it is, so a full interval can
            exclude one: after a poor fit by moments, say, or at U-IG's point prior.
        loss
            Adds a column ``estimate``: the Bayes estimate under this loss.
        """
        import pandas as pd

        level = as_number(level, "level", _LEVEL)
        check_choice(interval, "interval", ("full", "plug-in"))
        self._require_theta()
        posterior = self.model.update(self.sample)
        summary = summarize(posterior)
        columns: dict[str, Real] = {"raw": self.model.raw(self.sample)}
        if loss is not None:
            columns["estimate"] = bayes_estimate(posterior, loss)
        columns |= {n: getattr(summary, n) for n in ("delta_s", "delta_2", "pesl_s")}
        if interval == "full" and self.n_fitted:
            ends = full_intervals(type(self.model), self.sample, self._peak(), level)
        else:
            ends = posterior.interval(level)
        columns["lower"], columns["upper"] = ends
        restored = {
            name: self.sample.restore(column) for name, column in columns.items()
        }
        return pd.DataFrame(restored, index=self.sample.labels)

    def goodness_of_fit(
        self,
        *,
        method: str = "bootstrap",
        n_resamples: int | None = None,
        rng: Seed = None,
    ) -> GoodnessOfFit:
        """Test the fitted marginal against the data.

        Continuous data get the Kolmogorov-Smirnov statistic and counts get chi-square.

        Parameters
        ----------
        method
            ``"bootstrap"`` simulates samples of the same design from the fit and
            refits each, so that a true model is rejected at the stated rate.
            ``"plain"`` is the textbook test, whose KS p-value is far too large after
            fitting. It is here to reproduce the monograph.
        n_resamples
            The number of bootstrap samples: 199 unless given.
        """
        check_choice(method, "method", ("bootstrap", "plain"))
        if method == "plain":
            if n_resamples is not None or rng is not None:
                raise ValueError("The plain test takes neither n_resamples nor rng.")
            marginal = self.model.mixture(self.sample.known)
            return plain_test(self.sample, marginal, self.n_fitted)
        count = as_count(199 if n_resamples is None else n_resamples, "n_resamples")
        generator = np.random.default_rng(rng)
        return bootstrap_test(
            self.model, self.sample, self.fixed, self.method, count, generator
        )

    def plot(self) -> "Figure":
        """Draw the fitted marginal over the data, and raw against shrunk estimates."""
        from ..display.fit_plot import plot_fit

        return plot_fit(self)

    def __repr__(self) -> str:
        return describe(self, self._sample)


def fit_sample(
    family: type[Model], sample: Sample, fixed: dict[str, float], method: str
) -> Fit:
    """Fit a model to data that have been read and checked."""
    model, maximum = estimate(family, sample, fixed, method)
    return Fit(model, sample, fixed, method, maximum)
