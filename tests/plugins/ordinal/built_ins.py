"""The components of this area, each with the parts and data that it is checked among."""

import numpy as np

import encompassing as enc


def table_from(copula):
    theta = np.median(copula.prior(101, np.random.default_rng(0)), axis=0)

    def table(rng):
        latent = copula.sample(theta[None], 300, rng)[0]
        rows, columns = np.searchsorted([0.25, 0.5, 0.8], latent).T
        return np.bincount(4 * rows + columns, minlength=16).reshape(4, 4)

    return table


TABLE = {
    "null": enc.GaussianCopula(),
    "observability": enc.Discretization(),
    "data": table_from(enc.GaussianCopula()),
}
COPULAS = [
    enc.GaussianCopula(),
    enc.StudentCopula(),
    enc.ClaytonCopula(),
    enc.GumbelCopula(),
    enc.FrankCopula(),
    enc.CarelessCopula(),
]

SETTINGS = [
    *[
        (copula, TABLE | {"data": table_from(copula), "evaluation": enc.LargeSample()})
        for copula in COPULAS
    ],
    (enc.Degenerate(), TABLE | {"functional": enc.Identity()}),
    *[
        (kind(), TABLE)
        for kind in (
            enc.Discretization,
            enc.DirichletProcess,
            enc.BayesianBootstrap,
            enc.ManifestExpectation,
            enc.LatentExpectation,
            enc.Identity,
            enc.Lambda0,
            enc.Lambda1,
            enc.Lambda2,
            enc.SmoothMisfit,
            enc.CombinedMisfit,
            enc.Shift,
            enc.Wasserstein,
            enc.L1,
            enc.KullbackLeibler,
        )
    ],
]


def compared(copula, test, table):
    frame = enc.compare_copulas(table, [copula, enc.GaussianCopula(2)], n_resamples=1, n_jobs=1)
    enc.describe_comparison(frame)


COMPARED = "correlations family named_parameters remark reported_correlations title"
OTHER_USES = {(enc.Copula, name): compared for name in COMPARED.split()}
