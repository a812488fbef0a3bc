"""From a user's file or frame to coded numbers: cross-tables and questionnaires."""

from encompassing.discovery.hooks import hookimpl


@hookimpl
def encompassing_functions() -> list[str]:
    return [
        f"{__name__}.load:read_survey",
        f"{__name__}.load:as_survey",
        f"{__name__}.tables.file:read_table",
        f"{__name__}.tables.counts:as_crosstab",
    ]


@hookimpl
def encompassing_commands() -> list[str]:
    return [f"{__name__}.command:codebook"]
