"""The studies published by Almeida and Mouchart (2005, 2007), computed again."""

from encompassing.discovery.hooks import hookimpl


@hookimpl
def encompassing_components() -> list[str]:
    return [
        f"{__name__}.generators:NullTables",
        f"{__name__}.generators:PossibilityA",
        f"{__name__}.generators:PossibilityB",
    ]


@hookimpl
def encompassing_commands() -> list[str]:
    return [f"{__name__}.command:reproduce"]
