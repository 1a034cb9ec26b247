import numpy as np
import pandas as pd
import pytest

import stein_helpers as sh

MODEL = sh.PoissonGamma(alpha=4, beta=2)
NAN, INF = np.nan, np.inf


def backwards(function, tasks):
    return [function(task) for task in reversed(list(tasks))][::-1]


@pytest.mark.parametrize("workers", [2, backwards])
def test_the_result_is_the_same_for_any_workers(workers):
    alone = sh.simulate_fits(MODEL, [30, 200], replicates=10, rng=1)
    shared = sh.simulate_fits(MODEL, [30, 200], replicates=10, rng=1, workers=workers)
    pd.testing.assert_frame_equal(alone, shared, check_exact=True)


def test_failures_and_limits_keep_their_rows():
    runs = sh.simulate_fits(MODEL, 15, replicates=60, rng=1)
    status = runs.pivot(index="replicate", columns="method", values="status")
    # For counts, moments fail exactly where the likelihood has a point prior.
    assert (status["moments"] == "failed").equals(status["mle"] == "boundary")
    count = (status["mle"] == "boundary").sum()
    assert count > 5
    for summarise in (
        sh.consistency,
        sh.fit_indices,
        sh.method_comparison,
        sh.estimation_errors,
    ):
        summary = summarise(runs).set_index("method")
        assert (summary.loc["moments", "failed"] == count).all()
        assert (summary.loc["mle", "boundary"] == count).all()


@pytest.fixture
def runs():
    """Three replicates whose summaries can be worked by hand."""
    rows = [
        (0, "oracle", "ok", 2, 0.10, 0.50, 1.0),
        (0, "moments", "ok", 4, 0.20, 0.01, 1.5),
        (0, "mle", "ok", 2.2, 0.05, 0.90, 1.1),
        (1, "oracle", "ok", 2, 0.10, 0.50, 2.0),
        (1, "moments", "failed", NAN, NAN, NAN, NAN),
        (1, "mle", "boundary", INF, 0.30, 0.04, 2.3),
        (2, "oracle", "ok", 2, 0.10, 0.50, 3.0),
        (2, "moments", "ok", 1, 0.10, 0.50, 3.1),
        (2, "mle", "ok", 2.4, 0.40, 0.02, 2.8),
    ]
    frame = pd.DataFrame(
        rows,
        columns=[
            "replicate",
            "method",
            "status",
            "alpha",
            "statistic",
            "pvalue",
            "delta_s",
        ],
    )
    frame.insert(3, "note", "")
    return frame.assign(
        n=10, **dict.fromkeys(["delta_2", "pesl_s", "pesl_2"], frame["delta_s"])
    )


def test_consistency_counts_a_failure_as_a_miss(runs):
    summary = sh.consistency(runs, [1.5, 0.3])
    assert summary["value"].tolist() == pytest.approx([2 / 3, 1 / 3, 1, 2 / 3])
    assert summary["stderr"].tolist() == pytest.approx([1 / 3, 1 / 3, 0, 1 / 3])


def test_fit_indices(runs):
    summary = sh.fit_indices(runs).set_index("index")["value"]
    assert summary["mean_d"].tolist() == pytest.approx([0.1, 0.15, 0.25])
    assert summary["share_smallest_d"].tolist() == pytest.approx([1 / 2, 1 / 6, 1 / 3])
    assert summary["share_largest_p"].tolist() == pytest.approx([1 / 2, 1 / 6, 1 / 3])
    assert summary["share_accepted"].tolist() == pytest.approx([1, 1 / 3, 1 / 3])


def test_method_comparison(runs):
    summary = sh.method_comparison(runs).query("quantity == 'delta_s'")
    assert summary["value"].tolist() == pytest.approx([0.3, 0.2, 1 / 3, 2 / 3])
    assert summary["used"].tolist() == [2, 3, 3, 3]


def test_estimation_errors(runs):
    summary = sh.estimation_errors(runs).query("method == 'moments'")
    assert summary["value"].tolist() == pytest.approx([2.5, 1.5, 0.25])


def test_a_design_that_cannot_be_fitted_is_an_error():
    model = sh.NormalNormalInverseGamma(mu=0, kappa=1, alpha=3, beta=1)
    with pytest.raises(ValueError, match="kappa"):
        sh.simulate_fits(model, 100)
    with pytest.raises(TypeError, match="needs df="):
        sh.simulate_fits(sh.ChiSquareInverseGamma(alpha=3, beta=1), 100)
    assert "kappa" not in sh.simulate_fits(
        model, 100, fixed="kappa", replicates=2, rng=1
    )


def test_sweeps_match_single_posteriors():
    frame = sh.sweep(MODEL, "exposure", [1, 2], x=3)
    assert frame["delta_s"].to_dict() == {1: 2.0, 2: 1.5}


def test_a_fit_that_cannot_be_tested_is_not_rejected():
    runs = sh.simulate_fits(sh.PoissonGamma(alpha=2, beta=20), 30, replicates=5, rng=1)
    oracle = sh.fit_indices(runs).query("method == 'oracle'")
    assert oracle["used"].tolist() == [0] * 5


def test_misuse_is_refused(runs):
    with pytest.raises(ValueError, match="all three rows"):
        sh.method_comparison(runs.query("status == 'ok'"))
    with pytest.raises(TypeError, match="fixed takes names"):
        sh.simulate_fits(MODEL, 10, fixed={"alpha": 5})
    with pytest.raises(ValueError, match="one datum x="):
        sh.sweep(MODEL, "alpha", [1, 2])
