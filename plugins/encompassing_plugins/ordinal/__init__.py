"""Two ordinal answers: copulas, discretization, polychoric estimates and their test."""

from encompassing.hooks import hookimpl


@hookimpl
def encompassing_components() -> list[str]:
    return [
        f"{__name__}.copula:Copula",
        f"{__name__}.priors:ScaledBeta",
        f"{__name__}.gaussian:GaussianCopula",
        f"{__name__}.families.student:StudentCopula",
        f"{__name__}.families.archimedean:ClaytonCopula",
        f"{__name__}.families.archimedean:GumbelCopula",
        f"{__name__}.families.archimedean:FrankCopula",
        f"{__name__}.families.careless:CarelessCopula",
        f"{__name__}.discretization:Discretization",
        f"{__name__}.samplers:IndependenceMetropolis",
        f"{__name__}.samplers:AcceleratedGibbs",
        f"{__name__}.distances:Lambda0",
        f"{__name__}.distances:Lambda1",
        f"{__name__}.distances:Lambda2",
        f"{__name__}.smooth:SmoothMisfit",
        f"{__name__}.smooth:CombinedMisfit",
    ]


@hookimpl
def encompassing_functions() -> list[str]:
    return [
        f"{__name__}.estimate:polychoric",
        f"{__name__}.table_test:polychoric_test",
        f"{__name__}.compare:compare_copulas",
        f"{__name__}.compare:best_copulas",
        f"{__name__}.compare_text:describe_comparison",
        f"{__name__}.plots:plot_residuals",
        "encompassing_plugins.reading.table_file:read_table",
    ]


@hookimpl
def encompassing_commands() -> list[str]:
    return [f"{__name__}.command:table"]
