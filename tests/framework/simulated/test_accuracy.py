"""The emulated experiment, against closed forms and slow searches."""

import attrs
import numpy as np
import pytest
from scipy import optimize, stats

import encompassing as enc
from encompassing.experiments.simulated.prior_scores import NormalScores
from encompassing.experiments.simulated.process import Process
from tests.framework.simulated import maps

CUTS = maps.Thresholds().cuts


def true_cells(params):
    edges = np.concatenate([[-np.inf], CUTS, [np.inf]])
    return np.diff(stats.norm.cdf(edges, params[..., :1], params[..., 1:]))


@pytest.fixture(scope="module", params=[200, 5000])
def experiment(request):
    latent = np.random.default_rng(0).normal(0.2, 1.1, request.param)
    return maps.Thresholds().experiment(maps.WIDE_NORMAL, maps.Thresholds().observe(latent))


def test_the_emulators_error_is_small_beside_sampling_error(experiment):
    params = experiment.posterior(experiment.observed, 300, np.random.default_rng(1)).params[0]
    truth = true_cells(params)
    chi_square = experiment.n * ((experiment.law(params) - truth) ** 2 / truth).sum(axis=1)
    assert chi_square.mean() < 0.05


def test_the_posterior_matches_quadrature(experiment):
    posterior = experiment.posterior(experiment.observed, 5000, np.random.default_rng(1))
    width = 9 / np.sqrt(experiment.n) * np.linspace(-1, 1, 101)
    grid = np.stack(np.meshgrid(0.2 + width, 1.1 * np.exp(width)), axis=-1).reshape(-1, 2)
    logs = np.log(true_cells(grid)) @ experiment.observed[0] - np.log(grid[:, 1]) ** 2 / 8
    weights = np.exp(logs - logs.max())
    mean = np.average(grid, axis=0, weights=weights)
    sd = np.sqrt(np.average((grid - mean) ** 2, axis=0, weights=weights))
    assert np.all(np.abs(posterior.params[0].mean(axis=0) - mean) < 0.15 * sd)
    assert posterior.params[0].std(axis=0) == pytest.approx(sd, rel=0.08)
    assert posterior.health.healthy


LOSSES = {
    "kl": stats.entropy,
    "l1": lambda psi, cells: np.abs(psi - cells).sum(),
    "l2": lambda psi, cells: ((psi - cells) ** 2).sum(),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_the_fit_matches_a_slow_search(experiment, loss):
    psi = np.random.default_rng(2).dirichlet(experiment.observed[0], 5)
    fit = experiment.fit(psi[None], loss)
    for row, params, distance in zip(psi, fit.params, fit.distance, strict=True):

        def objective(params, row=row):
            return LOSSES[loss](row, experiment.law(params))

        slow = optimize.minimize(objective, params, method="Nelder-Mead", options={"xatol": 1e-5})
        assert distance == pytest.approx(objective(params), rel=1e-6)
        assert distance == pytest.approx(slow.fun, rel=0.02)


def test_a_base_measure_is_pushed_through_g(experiment):
    expected = true_cells(np.array([0.0, 2.0]))
    assert experiment.base_probabilities(stats.norm(0, 2)) == pytest.approx(expected, abs=0.005)


def test_replicates_vary_as_counts_do_under_a_known_covariate():
    rng, limits = np.random.default_rng(3), np.linspace(-2, 2, 400)
    limited = maps.OwnLimits(limits)
    experiment = limited.experiment(maps.WIDE_NORMAL, limited.observe(rng.standard_normal(400)))
    replicates = experiment.replicate(np.tile([0.0, 1.0], (2000, 1)), rng)
    cuts = experiment.cells.cuts[:, None]
    chances = np.diff((limits <= cuts) * stats.norm.cdf(cuts), axis=0, prepend=0, append=1)
    variances = (chances * (1 - chances)).sum(axis=1)
    assert replicates.var(axis=0) == pytest.approx(variances, rel=0.12)
    assert variances.sum() < 0.7 * 400


@attrs.frozen
class Binned(enc.ObservabilityMap):
    def cuts(self):
        return CUTS

    def observe(self, latent):
        return np.searchsorted(CUTS, latent)


@attrs.frozen
class Stretched(enc.ObservabilityMap):
    def alpha_prior(self, size, rng):
        return rng.lognormal(0, 0.5, size)

    def cuts(self, alpha):
        return alpha * np.array(CUTS)

    def observe(self, latent, alpha):
        return np.searchsorted(self.cuts(alpha), latent)


def test_cuts_and_a_cdf_give_exact_cells_at_any_parameters():
    rng = np.random.default_rng(4)
    data = Binned().observe(rng.standard_normal(300))
    params = np.array([[0.1, 0.9], [2.0, 3.0]])
    assert Binned().experiment(maps.WIDE_NORMAL, data).law(params) == pytest.approx(
        true_cells(params), abs=1e-14
    )
    law = Stretched().experiment(enc.Normal(), data).law(np.array([[0.4, 1.0, 2.0]]))
    assert law == pytest.approx(true_cells(np.array([[0.2, 0.5]])), abs=1e-14)


def test_exact_cells_of_a_copula():
    @attrs.frozen
    class Thirds(enc.ObservabilityMap):
        def cuts(self):
            return [1 / 3, 2 / 3], [1 / 3, 2 / 3]

        def observe(self, latent):
            return np.floor(3 * latent)

    null, rho, thirds = enc.GaussianCopula(), np.array([[0.5]]), np.full((1, 3), 1 / 3)
    data = Thirds().observe(null.sample(rho, 300, np.random.default_rng(5))[0])
    law = Thirds().experiment(null, data).law(rho)
    assert law.ravel() == pytest.approx(null.cells(rho, thirds, thirds).ravel(), abs=1e-9)


def test_cuts_that_are_not_those_of_observe_are_refused():
    @attrs.frozen
    class Mistaken(Binned):
        def cuts(self):
            return np.add(CUTS, 0.2)

    data = Binned().observe(np.random.default_rng(4).standard_normal(300))
    with pytest.raises(enc.CompositionError, match=r"Mistaken\.cuts"):
        Mistaken().experiment(maps.WIDE_NORMAL, data)


def test_scores_keep_a_priors_order_and_totals():
    @attrs.frozen
    class Constrained(maps.Gain):
        def alpha_prior(self, size, rng):
            return np.hstack([np.sort(rng.random((size, 2))), rng.dirichlet([1, 1, 1], size)])

    rng = np.random.default_rng(6)
    scores = NormalScores.of(Process.of(enc.Normal(), Constrained(), rng), rng)
    params = scores.params(2 * rng.standard_normal((2000, scores.size)))
    _, sigma, low, high, *shares = params.T
    assert (sigma == 1).all()
    assert ((low > 0) & (low < high) & (high < 1)).all()
    assert np.min(shares) >= 0
    assert np.sum(shares, axis=0) == pytest.approx(1)
    assert scores.params(scores.points(params)) == pytest.approx(params, abs=1e-6)
