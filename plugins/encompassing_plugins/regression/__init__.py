"""Latent regressions, and every outcome that is a point or an interval."""

from encompassing.discovery.hooks import hookimpl


@hookimpl
def encompassing_components() -> list[str]:
    return [
        f"{__name__}.families.null:SciPyNull",
        f"{__name__}.intervals.maps:Brackets",
        f"{__name__}.intervals.maps:Censoring",
        f"{__name__}.intervals.maps:Thresholds",
        f"{__name__}.intervals.misfit:IntervalMisfit",
        f"{__name__}.null:LatentRegression",
    ]


@hookimpl
def encompassing_functions() -> list[str]:
    return [
        f"{__name__}.intervals.misfit:interval_test",
        f"{__name__}.regression_test:regression_test",
    ]


@hookimpl
def encompassing_commands() -> list[str]:
    return [f"{__name__}.command:regression"]
