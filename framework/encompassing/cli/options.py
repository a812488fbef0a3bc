"""Options that several commands share."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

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
    """Add --seed and --jobs, which reach the command as `rng` and `n_jobs`, and --scheduler."""
    seed = click.option(
        "--seed", "rng", type=click.IntRange(min=0), metavar="S", help="Repeat an earlier run."
    )
    jobs = click.option(
        "--jobs", "n_jobs", type=int, default=-1, metavar="J", help="Workers.  [default: all cores]"
    )
    scheduler = click.option(
        "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."
    )
    return seed(jobs(scheduler(_where_asked(command))))


def _where_asked(command: Command) -> Command:
    """Take `scheduler` from the command's arguments, and run the command on that cluster."""

    @functools.wraps(command)
    def placed(*args: Any, scheduler: str | None, **options: Any) -> Any:
        if scheduler is None:
            return command(*args, **options)

        from encompassing.execution.cluster import on_cluster

        with on_cluster(scheduler):
            return command(*args, **options)

    return cast(Command, placed)
