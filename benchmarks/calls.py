"""Every other public call, on a small and a large input."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import stein_helpers as sh
from stein_helpers.display.figures import render

from .timing import cpu_time, duration

SIZES = (50, 50_000)


def _calls(n: int, rng: np.random.Generator) -> dict[str, Callable[[], Any]]:
    """Return calls on data as an analyst holds them: a frame with text labels."""
    sites = [f"site {i}" for i in rng.integers(n // 4, size=n)]
    hours, df = rng.lognormal(size=n), rng.integers(2, 30, n)
    counts = sh.PoissonGamma(alpha=1.9, beta=0.4).simulate(n, exposure=hours, rng=rng)[
        1
    ]
    normal = sh.NormalNormalInverseGamma(mu=5, kappa=0.8, alpha=2.4, beta=1)
    frame = pd.DataFrame({"site": sites, "hours": hours, "count": counts, "df": df})
    frame["level"] = normal.simulate(n, groups=sites, rng=rng)[1]
    frame["variance"] = sh.ChiSquareInverseGamma(alpha=2.4, beta=1).simulate(
        n, df=df, rng=rng
    )[1]
    fits = {
        "exposure": partial(
            sh.PoissonGamma.fit, frame["count"], exposure=frame["hours"]
        ),
        "df": partial(sh.ChiSquareInverseGamma.fit, frame["variance"], df=frame["df"]),
        "groups": partial(normal.fit, frame["level"], groups=frame["site"]),
        "U-IG": partial(sh.UniformInverseGamma.fit, frame["variance"]),
    }
    calls: dict[str, Callable[[], Any]] = {}
    for name, make in fits.items():
        fit = make()
        calls[f"fit and print, {name}"] = lambda make=make: repr(make())  # type: ignore[misc]
        calls[f"table, {name}"] = fit.table
        calls[f"goodness_of_fit, {name}"] = partial(fit.goodness_of_fit, rng=rng)
    fit = fits["df"]()
    losses: dict[str, Any] = {
        "Stein": "stein",
        "absolute-log": "absolute_log",
        "LINEX": sh.LinexLoss(c=1),
        "own function": lambda theta, a: np.where(
            theta > a, 3 * (theta - a), a - theta
        ),
    }
    for name, loss in losses.items():
        calls[f"bayes_estimate, {name}"] = partial(
            sh.bayes_estimate, fit.posterior(), loss
        )
        calls[f"expected_loss, {name}"] = partial(
            sh.expected_loss, fit.posterior(), 1, loss
        )
    calls["fit by moments"] = partial(fits["exposure"], method="moments")
    calls["plot, drawn"] = lambda: render(fit.plot())
    return calls


def _import_time() -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import stein_helpers"], check=True)
    return time.perf_counter() - start


def other_calls(rng: np.random.Generator) -> pd.DataFrame:
    """Return the CPU time of each call; for the import, the time on the clock."""
    columns = {
        f"n = {n:,}": {
            name: duration(cpu_time(call)[0]) for name, call in _calls(n, rng).items()
        }
        for n in SIZES
    }
    frame = pd.DataFrame(columns)
    frame.loc["start Python and import"] = duration(
        min(_import_time() for _ in range(3))
    )
    return frame.reset_index(names="call")
