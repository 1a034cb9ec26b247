"""Comparisons that need software outside the requirements: R, and Dask."""

import importlib.util
import shutil
import subprocess
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import stein_helpers as sh

from .timing import cpu_time, duration

_R_PEERS = {
    "Variances": ("limma::fitFDist", "(x, df1 = 5)"),
    "P-G": ("MASS::theta.ml", "(x, mean(x), limit = 25)"),
}
_R_TIMER = """
x <- scan(file("stdin"), quiet = TRUE); call <- function() %s; invisible(call())
count <- 0; start <- proc.time()
while ((spent <- sum((proc.time() - start)[1:2])) < 0.5) { call(); count <- count + 1 }
cat(spent / count)
"""


def r_peers(rng: np.random.Generator) -> pd.DataFrame:
    """Return R's time over ours. limma fits by log moments, not by likelihood."""
    if not shutil.which("Rscript"):
        return pd.DataFrame({"skipped": ["Rscript is not installed"]})
    models: dict[str, tuple[sh.Model, dict[str, Any]]] = {
        "Variances": (sh.ChiSquareInverseGamma(alpha=3.7, beta=0.3), {"df": 5}),
        "P-G": (sh.PoissonGamma(alpha=3.7, beta=1.3), {}),
    }
    rows = []
    for name, (peer, arguments) in _R_PEERS.items():
        model, known = models[name]
        row = {"fit": name, "peer": peer}
        for n in (100, 10_000, 1_000_000):
            x = model.simulate(n, rng=rng, **known)[1]
            command = ["Rscript", "-e", _R_TIMER % (peer + arguments)]
            run = subprocess.run(
                command, input=" ".join(map(str, x)), capture_output=True, text=True
            )
            ours = cpu_time(partial(model.fit, x, **known), 0.3)[0]
            row[f"n = {n:,}"] = (
                "not installed"
                if run.returncode
                else f"{float(run.stdout) / ours:.3g}x ({duration(ours)})"
            )
        rows.append(row)
    return pd.DataFrame(rows)


def dask_study(rng: np.random.Generator) -> pd.DataFrame:
    """Run one study alone and on a local Dask cluster, and compare the results."""
    if not importlib.util.find_spec("distributed"):
        return pd.DataFrame({"skipped": ["dask[distributed] is not installed"]})
    distributed = importlib.import_module("distributed")
    model, seed = sh.GammaGamma(alpha=4, beta=2, v=2), int(rng.integers(2**32))
    study = partial(sh.simulate_fits, model, [1000, 10_000], rng=seed)
    with distributed.Client(
        n_workers=2, host="127.0.0.1", dashboard_address=None
    ) as client:
        shared = study(workers=client.get_executor().map)
    pd.testing.assert_frame_equal(study(), shared, check_exact=True)
    return pd.DataFrame({"rows": [len(shared)], "on Dask": ["identical"]})
