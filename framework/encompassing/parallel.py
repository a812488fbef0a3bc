"""Spread numbered pieces of one job over workers."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from encompassing.errors import ParameterError
from encompassing.progress import tracked
from encompassing.validation import is_whole

Piece = TypeVar("Piece")


def require_workers(n_jobs: int) -> None:
    if not is_whole(n_jobs, -1024) or n_jobs == 0:
        raise ParameterError(
            f"n_jobs must be a number of workers, or -1 for every core, got {n_jobs!r}."
        )


def run_pieces(job: Callable[[int], Piece], count: int, n_jobs: int, label: str) -> Iterator[Piece]:
    """Yield job(0), job(1), ... in order. The job is picklable and holds its own data and seed."""
    require_workers(n_jobs)
    if count == 1 or n_jobs == 1:
        return tracked(map(job, range(count)), count, label)

    import joblib

    workers = joblib.Parallel(n_jobs=n_jobs, prefer="threads", return_as="generator")
    return tracked(workers(joblib.delayed(job)(index) for index in range(count)), count, label)
