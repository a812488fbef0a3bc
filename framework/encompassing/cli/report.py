"""The --report option."""

from pathlib import Path

import click


def _page(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """Refuse the slip `--report data.csv`, which would cost the user a file."""
    if path and path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(
            f"{path.name!r} exists and is not a report, so it may be an input file. "
            "Give a name that ends in .html."
        )
    return path


report_option = click.option(
    "--report",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    callback=_page,
    metavar="FILE.html",
    help="Also write a one-page report.",
)
