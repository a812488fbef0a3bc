"""Factors and reliabilities under both matrices, and what to report."""

from encompassing.discovery.hooks import hookimpl


@hookimpl
def encompassing_functions() -> list[str]:
    return [f"{__name__}.factor_summary:factor_summary"]
