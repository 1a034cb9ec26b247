"""The marginal of a model whose observations each have an exposure or a df."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..distributions import Distribution
from ..reading import aligned

_METHODS = (
    *("logpdf", "pdf", "logpmf", "pmf", "cdf", "sf"),
    *("ppf", "isf", "rvs", "mean", "median", "interval"),
)


@dataclass(frozen=True, repr=False)
class MarginalFamily:
    """A distribution's methods, each taking one more keyword: ``exposure`` or ``df``.

    ``marginal.cdf(x, df=4)`` and ``marginal(df=4).cdf(x)`` are the same.
    """

    build: Callable[..., Distribution]
    keyword: str
    default: Any

    def __call__(self, **known: Any) -> Distribution:
        """Return the marginal distribution at a given exposure or df."""
        return self.build(**{self.keyword: self.default} | known)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _METHODS:
            raise AttributeError(name)

        def method(*args: Any, **options: Any) -> Any:
            known = options.pop(self.keyword, self.default)
            if args and hasattr(args[0], "iloc"):
                known = aligned(known, self.keyword, args[0].index)
            if (
                args
                and name != "rvs"
                and np.ndim(args[0]) == np.ndim(known) == 1
                and len(args[0]) != len(known)
            ):
                raise ValueError(
                    f"x has {len(args[0])} values but {self.keyword} {len(known)}. "
                    f"Pass {self.keyword}= as one number, or one for each value."
                )
            return getattr(self(**{self.keyword: known}), name)(*args, **options)

        return method

    def __repr__(self) -> str:
        if self.default is None:
            return f"<a marginal distribution whose methods take {self.keyword}=>"
        return repr(self())
