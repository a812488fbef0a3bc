"""Response styles: thresholds that vary by respondent, and careless respondents."""

from encompassing.discovery.hooks import hookimpl


@hookimpl
def encompassing_functions() -> list[str]:
    return []
