"""Latent regressions, and every outcome that is a point or an interval."""

from encompassing.discovery.hooks import hookimpl


@hookimpl
def encompassing_components() -> list[str]:
    return []
