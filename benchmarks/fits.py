"""Time every kind of fit beside its peer, on the same fresh samples."""

from functools import partial

import numpy as np
import pandas as pd

from .cases import CASES, Case
from .timing import cpu_time, duration

#: How many samples are timed at each size.
SAMPLES = {100: 12, 10_000: 5, 1_000_000: 2}


def _compare(case: Case, n: int, rng: np.random.Generator) -> tuple[float, float]:
    """Return our time and the peer's, after checking that our fit is no worse."""
    _, x, options = case.simulate(n, tuple(rng.uniform(1.5, 6, 2)), rng)
    ours, fit = cpu_time(partial(case.family.fit, x, **options))
    theirs, params = cpu_time(partial(case.fit_peer, x, options))
    peer = case.family(**{name: params[name] for name in case.family.names()})
    shortfall = peer.log_marginal(fit.sample) - fit.log_likelihood
    if shortfall > 1e-4:
        raise AssertionError(f"{case.name}, n = {n}: the peer is better by {shortfall}")
    return ours, theirs


def fit_speed(rng: np.random.Generator) -> pd.DataFrame:
    """Return the peer's total time over ours, and our mean time."""
    rows = []
    for case in CASES:
        row = {"fit": case.name, "peer": case.peer_name}
        for n, count in SAMPLES.items():
            ours, theirs = np.mean(
                [_compare(case, n, rng) for _ in range(count)], axis=0
            )
            row[f"n = {n:,}"] = (
                f"{theirs / ours:,.{int(theirs < 10 * ours)}f}x ({duration(ours)})"
            )
        rows.append(row)
    return pd.DataFrame(rows)
