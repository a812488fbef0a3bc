"""A latent variable seen through one bit: its sign, a choice, or any binary reduction."""

from encompassing.discovery.hooks import hookimpl


@hookimpl
def encompassing_components() -> list[str]:
    return [
        f"{__name__}.maps:BinaryChoice",
        f"{__name__}.maps:BinaryReduction",
        f"{__name__}.maps:Sign",
        f"{__name__}.nulls:LatentUtilities",
        f"{__name__}.nulls:Normal",
    ]
