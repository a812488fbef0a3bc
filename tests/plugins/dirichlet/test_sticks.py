import numpy as np
import pytest
from scipy import stats

import encompassing as enc
from encompassing_plugins.dirichlet.sticks import LEFTOVER, stick_count

X = np.array([-1.0, 0.2, 0.5, 1.3, 4.0])


def posterior(concentration, base=None):
    experiment = enc.TotalObservability().experiment(enc.NormalLocationScale(weight=1, df=4), X)
    return enc.DirichletProcess(concentration, base).posterior(experiment.observed, experiment)


@pytest.mark.parametrize("concentration", [1e-3, 0.5, 3, 20])
def test_the_mass_of_a_set_is_beta(concentration):
    base = stats.norm(1, 2)
    psi = posterior(concentration, base).draw(3000, np.random.default_rng(0))
    mass = (psi.weights * (psi.points <= 0.3)).sum(axis=2)[0]
    inside = concentration * base.cdf(0.3) + 2
    assert psi.weights.sum(axis=2) == pytest.approx(1)
    assert stats.kstest(mass, stats.beta(inside, concentration + 5 - inside).cdf).pvalue > 0.005


@pytest.mark.parametrize(("concentration", "n"), [(1, 200), (0.1, 10), (30, 50)])
def test_sticks_are_the_fewest_that_leave_little_mass(concentration, n):
    def leftover(count):
        return concentration / (concentration + n) * (concentration / (concentration + 1)) ** count

    count = stick_count(concentration, n)
    assert leftover(count) <= LEFTOVER < leftover(count - 1)


def test_a_large_sample_keeps_one_stick():
    assert stick_count(1, 10**7) == 1


def test_the_mean_mixes_the_base_with_the_sample():
    base = stats.norm(1, 2)
    mean = posterior(10, base).mean()
    for cut in (-2, 0.3, 2, 5):
        expected = (10 * base.cdf(cut) + (cut >= X).sum()) / 15
        assert mean.weights[mean.points <= cut].sum() == pytest.approx(expected, abs=0.01)


def test_a_concentration_past_memory_is_refused():
    with pytest.raises(enc.LimitError, match="Lower the concentration"):
        posterior(1e12).draw(10, np.random.default_rng(0))
