"""The few lines that printing a fit shows, in ASCII so that any terminal can."""

import math
import textwrap
from typing import TYPE_CHECKING

import numpy as np

from ..sample import Sample

if TYPE_CHECKING:
    from .result import Fit

_METHODS = {"mle": "maximum likelihood", "moments": "moments"}


def _explain_limit(fit: "Fit", name: str) -> str:
    if name == "alpha":
        return (
            "Point prior: the units differ no more than chance explains, so each gets "
            f"the pooled estimate, {fit.model.prior.mean():.5g}. The intervals in "
            "table() still allow for differences too small to detect."
        )
    if name == "v":
        return (
            "Infinite v: the data cannot tell noise within a unit from differences "
            "between units. The marginal is usable; to estimate theta, fix v."
        )
    return f"Infinite {name}: the groups' means differ no more than chance explains."


def _error_text(fit: "Fit", name: str) -> str:
    if name in fit.fixed:
        return "fixed"
    return "none" if math.isnan(fit.stderr[name]) else f"{fit.stderr[name]:.3g}"


def describe(fit: "Fit", sample: Sample) -> str:
    """Return the summary of a fit to a sample, whose groups may be in any order."""
    data = f"{sample.n_units:,} units"
    if sample.codes is not None:
        data += f" ({sample.x.size:,} values)"
    if sample.kept is not None:
        data += f", {np.count_nonzero(~sample.kept):,} missing omitted"
    lines = [
        f"{type(fit.model).__name__} fitted by {_METHODS[fit.method]} to {data}",
        f"{'':<8}{'estimate':>12}{'std. error':>12}",
    ]
    for name, value in fit.params.items():
        lines.append(f"{name:<8}{value:>12.5g}{_error_text(fit, name):>12}")
    lines.append(f"log-likelihood {fit.log_likelihood:.3f}")

    notes = [_explain_limit(fit, name) for name in fit.limits]
    if not {"alpha", "v"} & set(fit.limits):
        low, high = np.ravel(fit.prior.interval(0.9))
        notes.append(
            "The fitted prior puts 90% of units' theta between "
            f"{low:.3g} and {high:.3g}."
        )
    if (
        fit.method == "moments"
        and fit.n_fitted
        and fit.model.tail_index < math.inf
        and all(map(math.isnan, fit.stderr.values()))
    ):
        notes.append(
            "The tail is too heavy for moment estimates to have standard errors."
        )
    return "\n".join(lines + [textwrap.fill(note, 72) for note in notes])
