"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def resamples_option(default: int | None = 999) -> Callable[[Command], Command]:
    return click.option(
        "--resamples",
        "n_resamples",
        type=click.IntRange(min=1),
        default=default,
        show_default=True,
        metavar="N",
        help="Samples drawn under the null.",
    )


def run_options(command: Command) -> Command:
    """Add --seed and --jobs, which reach the command as `rng` and `n_jobs`."""
    seed = click.option(
        "--seed", "rng", type=click.IntRange(min=0), metavar="S", help="Repeat an earlier run."
    )
    jobs = click.option(
        "--jobs", "n_jobs", type=int, default=-1, metavar="J", help="Workers.  [default: all cores]"
    )
    return seed(jobs(command))
