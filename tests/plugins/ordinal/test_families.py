import pickle

import attrs
import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad
from scipy.special import ndtr, ndtri

import encompassing as enc
from encompassing_plugins.ordinal.families.copula import Copula
from encompassing_plugins.ordinal.testing.presets import default_test

MEMBERS = [
    (enc.StudentCopula(), [0.5, 1 / 4]),
    (enc.StudentCopula(), [-0.8, 1 / 1.3]),
    *[(enc.ClaytonCopula(rotation), [0.4]) for rotation in (0, 90, 180, 270)],
    *[(enc.GumbelCopula(rotation), [0.55]) for rotation in (0, 90, 180, 270)],
    (enc.FrankCopula(), [0.7]),
    (enc.FrankCopula(), [-0.3]),
    (enc.CarelessCopula(), [-0.7, 0.2]),
]
FAMILIES = [
    enc.StudentCopula(),
    enc.ClaytonCopula(90),
    enc.GumbelCopula(180),
    enc.FrankCopula(),
    enc.CarelessCopula(),
]
ROWS, COLUMNS = np.array([[0.1, 0.2, 0.3, 0.25, 0.15]]), np.array([[0.3, 0.05, 0.4, 0.25]])


def sampled_table(copula, theta, n, rng, rows=ROWS[0], columns=COLUMNS[0]):
    """Counts from the copula's sampler, which shares no formula with its cells."""
    latent = copula.sample(np.array([theta], dtype=float), n, rng)[0]
    edges = [np.r_[-1, np.cumsum(side)[:-1], 2] for side in (rows, columns)]
    return np.histogram2d(*latent.T, edges)[0].astype(int)


@pytest.mark.parametrize(("copula", "theta"), MEMBERS, ids=repr)
def test_cells_agree_with_the_sampler(copula, theta):
    counts = sampled_table(copula, theta, 100_000, np.random.default_rng(1))
    expected = 100_000 * copula.cells(np.array([theta]), ROWS, COLUMNS)[0]
    assert np.abs((counts - expected) / np.sqrt(expected + 1)).max() < 4


@pytest.mark.parametrize(("copula", "theta"), MEMBERS, ids=repr)
def test_cells_agree_with_the_cdf(copula, theta):
    arguments = np.array([theta]), ROWS, COLUMNS
    assert copula.cells(*arguments) == pytest.approx(Copula.cells(copula, *arguments), abs=1e-12)


@pytest.mark.parametrize(("copula", "theta"), MEMBERS, ids=repr)
def test_correlations_agree_with_the_sampler(copula, theta):
    theta = np.array([theta])
    latent = copula.sample(theta, 100_000, np.random.default_rng(2))[0].T
    sampled = np.corrcoef(ndtri(latent))[0, 1], np.corrcoef(latent)[0, 1]
    assert np.ravel(copula.correlations(theta)) == pytest.approx(sampled, abs=0.009)


def test_general_correlations_match_the_gaussian_closed_form():
    rho = np.array([-0.99, -0.3, 0, 0.6, 0.99, 0.999, 1])
    found = Copula.correlations(enc.GaussianCopula(), rho[:, None])
    errors = np.abs(np.array(found) - [rho, 6 / np.pi * np.arcsin(rho / 2)])
    assert errors[:, :5].max() < 1e-4
    assert errors.max() < 1e-3


def clayton(u, v, power):
    return (u**-power + v**-power - 1) ** (-1 / power)


def gumbel(u, v, power):
    return np.exp(-(((-np.log(u)) ** power + (-np.log(v)) ** power) ** (1 / power)))


def frank(u, v, rate):
    return -np.log1p(np.expm1(-rate * u) * np.expm1(-rate * v) / np.expm1(-rate)) / rate


@pytest.mark.parametrize(
    ("copula", "tau", "textbook"),
    [
        (enc.ClaytonCopula(), 0.5, lambda u, v, _: clayton(u, v, 2)),
        (enc.ClaytonCopula(90), 0.5, lambda u, v, _: v - clayton(1 - u, v, 2)),
        (enc.GumbelCopula(180), 0.5, lambda u, v, _: u + v - 1 + gumbel(1 - u, 1 - v, 2)),
        (enc.GumbelCopula(270), 0.75, lambda u, v, _: u - gumbel(u, 1 - v, 4)),
        (enc.FrankCopula(), 0.4, frank),
        (enc.FrankCopula(), -0.4, frank),
    ],
)
def test_cdf_is_the_textbook_one(copula, tau, textbook):
    points, theta = np.random.default_rng(3).random((1, 50, 2)), np.array([[tau]])
    expected = textbook(*points[0].T, copula.named_parameters(theta)["theta"])
    assert copula.cdf(points, theta)[0] == pytest.approx(expected, abs=1e-12)


def test_franks_parameter_is_nearly_kendalls_tau():
    theta = np.linspace(0.02, 0.98, 25)
    rates = enc.FrankCopula().named_parameters(theta[:, None])["theta"]
    debye = np.array([quad(lambda t: t / np.expm1(t), 0, rate)[0] / rate for rate in rates])
    assert 1 + 4 * (debye - 1) / rates == pytest.approx(theta, abs=0.01)


@pytest.mark.parametrize(("rho", "nu"), [(0.3, 1.0), (0.5, 4.5), (0.99, 30), (0.98, 400)])
def test_student_cells_have_relative_accuracy(rho, nu):
    """The far corner, against the integral of a conditional t law."""
    h, k = stats.t.ppf([0.1, 0.75], nu)

    def integrand(x):
        scale = np.sqrt((1 - rho**2) * (nu + x**2) / (nu + 1))
        return stats.t.pdf(x, nu) * stats.t.sf((k - rho * x) / scale, nu + 1)

    expected = quad(integrand, -np.inf, h, epsabs=0, epsrel=1e-10)[0]
    cells = enc.StudentCopula().cells(np.array([[rho, 1 / nu]]), ROWS, COLUMNS)
    assert cells[0, 0, -1] == pytest.approx(expected, rel=1e-7, abs=0)


def test_far_archimedean_cell_has_relative_accuracy():
    # At so high a power the first term of the series is exact to rounding.
    cell = enc.ClaytonCopula().cells(np.array([[50 / 52]]), ROWS, COLUMNS)[0, 0, -1]
    assert cell == pytest.approx(0.1**51 * (0.75**-50 - 1) / 50, rel=1e-9, abs=0)


@pytest.mark.parametrize("copula", [enc.StudentCopula(), enc.CarelessCopula()], ids=repr)
def test_gaussian_copula_is_a_limit(copula):
    margins = np.diff(ndtr([[-np.inf, -4, -1, 0.2, 3, np.inf]])), COLUMNS
    expected = enc.GaussianCopula().cells(np.array([[-0.6]]), *margins)
    assert copula.cells(np.array([[-0.6, 0]]), *margins) == pytest.approx(expected, abs=1e-11)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("copula", FAMILIES, ids=repr)
def test_whole_range_with_empty_and_extreme_margins(copula):
    rng = np.random.default_rng(4)
    theta = copula.from_free(rng.uniform(-26, 26, (2000, len(copula.priors))))
    theta[:2] = np.transpose([(prior.low, prior.high) for prior in copula.priors])
    masses = 10 ** rng.uniform(-14, 0, (2, 2000, 5)) * (rng.random((2, 2000, 5)) < 0.7)
    masses[masses.sum(axis=2) == 0] = 1
    rows, columns = masses / masses.sum(axis=2, keepdims=True)
    cells = copula.cells(theta, rows, columns)
    assert cells.min() >= 0
    assert np.abs(cells.sum(axis=2) - rows).max() < 1e-9
    assert np.abs(cells.sum(axis=1) - columns).max() < 1e-9
    assert np.isfinite(copula.log_cells(theta, rows, columns, cells > 0)).all()
    latent = copula.sample(theta, 20, rng)
    assert 0 <= latent.min() <= latent.max() <= 1
    assert latent.mean(axis=(0, 1)) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("copula", FAMILIES, ids=repr)
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"functional": enc.Lambda1(), "calibration": enc.PriorPredictive()},
        {"functional": enc.Lambda2(), "calibration": enc.FittedNull()},
        {"functional": enc.Lambda0(), "evaluation": enc.Simulation(8, 8)},
        {
            "functional": enc.SmoothMisfit(),
            "observability": enc.Discretization(sampler=enc.AcceleratedGibbs(burn_in=10)),
        },
    ],
    ids=["default", "lambda1", "lambda2", "simulation", "gibbs"],
)
def test_runner_rejects_gross_misfit(copula, changes):
    if changes:
        changes = changes | {"combination": enc.Largest()}
    test = attrs.evolve(default_test(), null=copula, **changes)
    u_shape = [[5, 90, 90, 5], [40, 10, 10, 40], [90, 2, 2, 90]]
    assert test.run(u_shape, n_resamples=19, rng=5, n_jobs=1).pvalue == 0.05


@pytest.mark.parametrize("copula", FAMILIES, ids=repr)
def test_families_pickle_and_rebuild(copula):
    assert pickle.loads(pickle.dumps(copula)) == copula
    assert eval(f"enc.{copula!r}") == copula


def test_rotation_is_checked():
    with pytest.raises(enc.ParameterError, match="GumbelCopula needs rotation"):
        enc.GumbelCopula(45)


def test_a_prior_needs_its_bounds_in_order():
    with pytest.raises(enc.ParameterError, match="low below high"):
        enc.ScaledBeta(1, 0)
