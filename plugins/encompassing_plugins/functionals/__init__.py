"""Functionals that know no model."""

from encompassing.discovery.hooks import hookimpl


@hookimpl
def encompassing_components() -> list[str]:
    distances = [f"{__name__}.distances:Lambda{k}" for k in range(3)]
    return [f"{__name__}.identity:Identity", *distances]
