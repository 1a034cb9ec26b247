"""Do intervals cover, and does the fit test reject true models at its stated rate?"""

import numpy as np
import pandas as pd

from .cases import CASES, Case

#: α, and the second shape: v, κ, or the mean count.
SHAPES = [(0.5, 1.5), (3.0, 0.7), (3.0, 30.0), (100.0, 3.0)]
#: The number of units, and how many samples of that size are drawn at each shape.
DESIGNS = {10: 200, 100: 40}


def _intervals(
    case: Case, units: int, shapes: tuple[float, float], rng: np.random.Generator
) -> tuple[float, float, float]:
    """Return both kinds' coverage on one sample, and the ratio of their log widths."""
    theta, x, options = case.simulate(
        units * (5 if case.extra == "groups" else 1), shapes, rng
    )
    try:
        fit = case.family.fit(x, **options)
        tables = [fit.table(interval=kind) for kind in ("full", "plug-in")]
    except ValueError:  # All counts zero, or v at its limit: there is no table.
        return np.nan, np.nan, np.nan
    full, plug_in = (
        np.mean((t["lower"] <= theta) & (theta <= t["upper"])) for t in tables
    )
    widths = [np.log(t["upper"] / t["lower"]).median() for t in tables]
    return full, plug_in, widths[0] / widths[1]


def coverage(rng: np.random.Generator) -> pd.DataFrame:
    """Return the range of coverage over the shapes, and how the width converges."""
    rows = []
    for case in CASES:
        row: dict[str, object] = {"fit": case.name}
        plug_in, refused = [], 0
        for units, count in DESIGNS.items():
            results = np.array(
                [
                    [_intervals(case, units, shapes, rng) for _ in range(count)]
                    for shapes in SHAPES
                ]
            )
            means = np.nanmean(results[:, :, :2], axis=1)
            row[f"{units} units"] = (
                f"{means[:, 0].min():.1%} to {means[:, 0].max():.1%}"
            )
            plug_in.append(means[:, 1].min())
            refused += int(np.isnan(results[:, :, 0]).sum())
        row["worst plug-in"] = f"{min(plug_in):.0%}"
        row["no table"] = refused
        for units in (100, 10_000):
            ratios = [_intervals(case, units, (3.0, 3.0), rng)[2] for _ in range(5)]
            row[f"width, {units:,}"] = f"{np.nanmedian(ratios):.2f}"
        rows.append(row)
    return pd.DataFrame(rows)


def rejection_rate(rng: np.random.Generator, samples: int = 400) -> pd.DataFrame:
    """Return how often the bootstrap test rejects a true model at the 5% level.

    With 19 resamples that is when no resample lies as far out as the data.
    """
    rows = []
    for case in CASES:
        rejected = 0
        for _ in range(samples):
            _, x, options = case.simulate(100, (3.0, 3.0), rng)
            test = case.family.fit(x, **options).goodness_of_fit(
                n_resamples=19, rng=rng
            )
            rejected += test.pvalue <= 0.05
        rows.append({"fit": case.name, "rejected": f"{rejected / samples:.1%}"})
    return pd.DataFrame(rows)
