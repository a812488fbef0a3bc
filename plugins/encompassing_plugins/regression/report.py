"""The one-page report of a regression."""

from encompassing.reports.page import picture, render
from encompassing_plugins.regression.result import RegressionResult


def regression_report(result: RegressionResult, source: str) -> str:
    """The page for a test of the file named `source`."""
    headings, *rows = result.table()
    return render(
        f"{__package__}/report.html",
        title="Test of a latent regression",
        source=source,
        conclusion=result.conclusion(),
        notes=result.notes,
        seed=result.seed,
        result=result,
        headings=headings,
        rows=rows,
        residuals=None if result.pvalue is None else picture(result.plot, (6.0, 3.8)),
    )
