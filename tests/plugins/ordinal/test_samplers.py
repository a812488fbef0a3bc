import numpy as np
import pytest
from scipy import stats

import encompassing as enc
from tests.plugins.ordinal.naive import MIGRAINE


def experiment(counts, sampler, null=None):
    observability = enc.Discretization(row_prior=2, column_prior=(1, 2, 3, 4), sampler=sampler)
    return observability.experiment(null or enc.GaussianCopula(), counts)


@pytest.mark.parametrize(
    ("sampler", "scale", "thin"),
    [
        (enc.IndependenceMetropolis(), 1, 4),
        (enc.IndependenceMetropolis(), 60, 4),
        (enc.AcceleratedGibbs(), 1, 20),
    ],
)
def test_simulation_based_calibration(sampler, scale, thin):
    """A parameter from the prior has a uniform rank among the draws from its own posterior."""
    model = experiment(scale * np.full((3, 4), 2), sampler, enc.GaussianCopula(3, 2))
    rng = np.random.default_rng(0)
    truth = model.prior(1_000, rng)
    draws = model.posterior(model.simulate(truth, rng), 9 * thin, rng).params[:, ::thin]
    for ranks in (draws < truth[:, None]).sum(axis=1).T:
        assert stats.chisquare(np.bincount(ranks, minlength=10)).pvalue > 1e-3


def test_both_samplers_reach_the_same_posterior():
    chains = np.repeat(MIGRAINE[None], 100, axis=0)
    first, second = (
        experiment(MIGRAINE, sampler).posterior(chains, 300, np.random.default_rng(1))
        for sampler in (enc.IndependenceMetropolis(), enc.AcceleratedGibbs())
    )
    deviation = first.params.std(axis=(0, 1))
    gap = first.params.mean(axis=(0, 1)) - second.params.mean(axis=(0, 1))
    assert np.all(abs(gap) < 0.06 * deviation)
    assert second.params.std(axis=(0, 1)) == pytest.approx(deviation, rel=0.04)
    assert first.health.acceptance.min() > 0.7 > second.health.acceptance.max()


def test_a_sticky_sampler_says_so():
    tight = 300 * np.eye(4, dtype=int) + 3 * (
        np.eye(4, k=1, dtype=int) + np.eye(4, k=-1, dtype=int)
    )
    model = experiment(tight, enc.AcceleratedGibbs())
    health = model.posterior(model.observed, 200, np.random.default_rng(2)).health
    assert not health.healthy
    assert "draws repeat" in str(health)
