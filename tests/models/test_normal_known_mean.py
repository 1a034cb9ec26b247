import numpy as np
import pytest
from scipy import integrate, stats

import stein_helpers as sh


def quantities(model, x, parameter):
    s = sh.summarize(model.posterior(x, parameter=parameter))
    return [s.delta_s, s.delta_2, s.pesl_s, s.pesl_2]


def test_the_papers_four_numbers():
    ours = quantities(sh.NormalKnownMean(mu=0), sh.r_normal(10, seed=1), "scale")
    assert [f"{value:.7g}" for value in ours] == [
        "0.7712483",
        "0.8152161",
        "0.0267013",
        "0.02826706",
    ]


@pytest.mark.parametrize(
    ("prior", "parameter", "expected"),
    [
        (
            {"alpha": 1, "beta": 1},
            "variance",
            [0.1122243, 0.1262523, 0.0565831, 0.06380006],
        ),
        (
            {"alpha": 1, "beta": 1},
            "scale",
            [0.3396818, 0.3498149, 0.01440978, 0.01484607],
        ),
        ({}, "variance", [0.001252338, 0.001431244, 0.06380006, 0.07312581]),
        ({}, "scale", [0.03594532, 0.03716277, 0.01628516, 0.01684611]),
    ],
)
def test_the_sp500_table_against_an_independent_recomputation(
    prior, parameter, expected
):
    returns = sh.load_dataset("sp500_2020")["close"].pct_change().dropna()
    model = sh.NormalKnownMean(mu=returns.mean(), **prior)
    assert quantities(model, returns, parameter) == pytest.approx(expected, rel=5e-7)


@pytest.mark.parametrize(
    ("n", "delta_s", "pesl_s"),
    [(400, 1.0006251947, 6.26042315099e-4), (1_000_000, 1.00000025, 2.50000166667e-7)],
)
def test_large_samples_neither_overflow_nor_cancel(n, delta_s, pesl_s):
    ours = quantities(sh.NormalKnownMean(mu=0), np.tile([1, -1], n // 2), "scale")
    assert ours[::2] == pytest.approx([delta_s, pesl_s], rel=1e-10, abs=0)


def test_the_scale_posterior_against_quadrature():
    x = sh.r_normal(6, seed=3)

    def density(sigma):
        prior = stats.invgamma.pdf(sigma**2, 2, scale=1 / 3) * 2 * sigma
        return prior * stats.norm.pdf(x, 0.2, sigma).prod()

    mass = integrate.quad(density, 0, np.inf, epsabs=0)[0]
    posterior = sh.NormalKnownMean(mu=0.2, alpha=2, beta=3).posterior(
        x, parameter="scale"
    )
    assert posterior.pdf(0.8) == pytest.approx(density(0.8) / mass, rel=1e-8)


@pytest.mark.parametrize(("parameter", "power"), [("variance", 1), ("scale", 0.5)])
@pytest.mark.parametrize("prior", [{}, {"alpha": 3, "beta": 0.5}])
def test_integrated_risk_against_simulation(parameter, power, prior):
    rng, model = np.random.default_rng(1), sh.NormalKnownMean(mu=0, **prior)
    theta = model.prior.rvs(3000, rng=rng) if prior else np.full(3000, 7.0)
    samples = rng.normal(0, np.sqrt(theta)[:, None], (3000, 5))
    estimates = [
        model.posterior(x, parameter=parameter).power_mean(-1) for x in samples
    ]
    losses = sh.SteinLoss()(theta**power, estimates)
    assert model.integrated_risk(5, parameter=parameter) == pytest.approx(
        losses.mean(), abs=4 * stats.sem(losses)
    )


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: sh.NormalKnownMean(mu=0, alpha=1), "both alpha and beta"),
        (lambda: sh.NormalKnownMean(mu=1).posterior([1, 1]), "improper"),
        (lambda: sh.NormalKnownMean(mu=0).posterior([]), "one sample"),
        (lambda: sh.NormalKnownMean(mu=0).posterior([1, np.nan]), "position 1"),
        (lambda: sh.NormalKnownMean(mu=0).posterior([1], parameter="sd"), "'scale'"),
        (lambda: sh.NormalKnownMean(mu=0).prior, "not a distribution"),
    ],
)
def test_errors(call, words):
    with pytest.raises(ValueError, match=words):
        call()
