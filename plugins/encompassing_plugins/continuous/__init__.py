"""Total observability: tests of a variable that is seen as it is."""

from encompassing.discovery.hooks import hookimpl


@hookimpl
def encompassing_components() -> list[str]:
    return [
        f"{__name__}.functionals:DistanceToNormal",
        f"{__name__}.functionals:Moments",
        f"{__name__}.null:NormalLocationScale",
        f"{__name__}.observability:TotalObservability",
    ]


@hookimpl
def encompassing_functions() -> list[str]:
    return [f"{__name__}.normality:normality_test"]
