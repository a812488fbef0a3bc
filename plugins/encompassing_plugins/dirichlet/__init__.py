"""Dirichlet alternatives and pseudo-true values."""

from encompassing.discovery.hooks import hookimpl


@hookimpl
def encompassing_components() -> list[str]:
    return [
        f"{__name__}.process:DirichletProcess",
        f"{__name__}.bootstrap:BayesianBootstrap",
        f"{__name__}.finite:DirichletLaw",
        f"{__name__}.bptv:ManifestExpectation",
        f"{__name__}.bptv:LatentExpectation",
        f"{__name__}.degenerate:Degenerate",
    ]
