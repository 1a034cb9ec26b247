"""The picture of a fit: does the marginal match, and how far do estimates move?"""

from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from ..distributions import Counts
from ..special import Array, Real
from .style import COLORS, STYLES

if TYPE_CHECKING:
    from ..fitting import Fit

_MOST_POINTS = 2000


def _by_rank(values: Array, count: int) -> Array:
    """Return the positions of up to ``count`` values, from least to greatest."""
    ranks = np.linspace(0, values.size - 1, min(count, values.size)).round().astype(int)
    return np.argsort(values)[ranks]


def _bin_edges(x: Array, *, counts: bool) -> tuple[Array, bool]:
    """Return a histogram's edges, and whether they suit a log axis."""
    tail = 0.002 if x.size > 500 else 0
    low, left, middle, right, high = np.quantile(x, [tail, 0.05, 0.5, 0.95, 1 - tail])
    bins = 40 if counts else int(np.clip(1.5 * np.sqrt(x.size), 6, 40))
    distinct = np.unique(x)
    rounded = counts or 1 < distinct.size < x.size / 4
    if not rounded and x.min() >= 0 and high > 8 * middle > 0:
        return np.geomspace(x[x > 0].min(), x.max(), bins + 1), True
    if high - low > 8 * (right - left) > 0 and x.size > 20:
        # A few wild values would squeeze the rest into one bar.
        low, high = left, right
    if not rounded:
        return np.histogram_bin_edges(x, bins, (low, high)), False
    # Each bar must hold equally many possible values, or the histogram is a comb.
    step = 1 if counts else np.diff(distinct).min()
    width = step * np.ceil(((high - low) / step + 1) / bins)
    first = distinct[distinct <= low][-1]
    return np.arange(first, high + width + step, width) - step / 2, False


def _draw_marginal(ax: Axes, fit: "Fit") -> None:
    x, known = fit.sample.x, fit.sample.known
    if np.ndim(known):
        # Units differ in exposure or df, so the curve averages their marginals.
        known = known[_by_rank(known, 500), None]
    marginal = fit.model.mixture(known)
    counts = isinstance(marginal, Counts)
    edges, log = _bin_edges(x, counts=counts)
    observed = np.histogram(x, edges)[0]
    expected = x.size * np.diff(np.atleast_2d(marginal.cdf(edges)).mean(axis=0))
    middles = np.sqrt(edges[1:] * edges[:-1]) if log else (edges[1:] + edges[:-1]) / 2
    ax.stairs(observed, edges, fill=True, color=COLORS["grey"], alpha=0.6, label="data")
    ax.plot(
        middles,
        expected,
        marker="." if counts else None,
        color=STYLES[fit.method]["color"],
        label="fit",
    )
    hidden = x.size - observed.sum()
    ax.set(
        xlabel=f"x ({hidden:,} off the axis)" if hidden else "x",
        ylabel="number of values",
    )
    ax.set(
        xscale="log" if log else "linear",
        ylim=(0, 1.3 * max(observed.max(), expected.max())),
    )
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    if not log:
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=counts))
    ax.legend(
        ncols=2, loc="upper center", columnspacing=1, handlelength=1.2, borderaxespad=0
    )
    ax.set_title("Marginal")


def _draw_shrinkage(ax: Axes, fit: "Fit") -> None:
    ax.set(title="Shrinkage", xlabel="raw estimate", ylabel="Bayes estimate")
    if "v" in fit.limits:
        ax.text(
            0.5,
            0.5,
            "θ cannot be estimated\nuntil v is fixed",
            ha="center",
            transform=ax.transAxes,
        )
        ax.set(xticks=[], yticks=[])
        return
    raw = fit.model.raw(fit.sample)
    shown = _by_rank(raw, _MOST_POINTS)
    raw, posterior = raw[shown], fit.model.update(fit.sample)[shown]
    drawn: list[Real] = []
    for name, power, marker in (("delta_2", 1, "x"), ("delta_s", -1, ".")):
        estimate = posterior.power_mean(power)
        exists = (estimate > 0) & (estimate < np.inf)
        ax.plot(
            raw[exists],
            estimate[exists],
            marker=marker,
            markersize=4,
            linestyle="none",
            color=STYLES[name]["color"],
            label=STYLES[name]["label"] + " (some have none)" * (not exists.all()),
        )
        drawn += [estimate[exists]]
    estimates = np.concatenate(drawn)
    positive = raw[raw > 0]
    zeros = raw.size - positive.size
    if zeros < 0.05 * raw.size:
        if (
            positive.max() > 30 * positive.min()
            and estimates.max() > 10 * estimates.min()
        ):
            ax.set(xscale="log", yscale="log")
        elif positive.max() > 30 * np.median(positive):
            ax.set(xscale="log")
        if zeros and ax.get_xscale() == "log":
            ax.set_xlabel("raw estimate (zeros not shown)")
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    line = np.geomspace(estimates.min() / 10, estimates.max() * 10, 200)
    ax.plot(line, line, color=COLORS["grey"], linewidth=1, label="equal", zorder=0)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_minor_formatter(NullFormatter())
        if axis.get_scale() == "linear":
            axis.set_major_locator(MaxNLocator(4))
        elif np.ptp(np.log10(axis.get_view_interval())) < 2:
            axis.set_major_locator(LogLocator(subs=(1, 3)))
            axis.set_major_formatter("{x:g}")
    ax.legend(handlelength=1, labelspacing=0.2)


def plot_fit(fit: "Fit") -> Figure:
    """Draw the fitted marginal over the data, and raw against shrunk estimates."""
    fig, (left, right) = plt.subplots(1, 2, figsize=(6.4, 3.4), layout="constrained")
    _draw_marginal(left, fit)
    _draw_shrinkage(right, fit)
    return fig
