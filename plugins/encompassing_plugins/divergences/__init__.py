"""Ways to compare two posteriors."""

from encompassing.discovery.hooks import hookimpl


@hookimpl
def encompassing_components() -> list[str]:
    return [
        f"{__name__}.kullback_leibler:KullbackLeibler",
        f"{__name__}.l1:L1",
        f"{__name__}.shift:Shift",
        f"{__name__}.wasserstein:Wasserstein",
    ]
