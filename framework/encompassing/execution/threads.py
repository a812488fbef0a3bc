"""Run the pieces of a job in threads of this process."""

import contextvars
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from functools import lru_cache
from queue import SimpleQueue
from typing import Any, TypeVar

Piece = TypeVar("Piece")

#: How many pieces each worker may be given before the caller has taken the oldest.
PIECES_AHEAD = 3

# One thread starts at once and the rest after this long, so a small job never pays for them.
_HEAD_START_SECONDS = 0.04


def thread_pools() -> Any:
    """The controller of the threads that BLAS and OpenMP start by themselves."""
    return _thread_pools(len(sys.modules))


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """The search takes milliseconds, and only an import can change what it finds."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def in_threads(job: Callable[[int], Piece], count: int, n_jobs: int) -> Iterator[Piece]:
    """Yield job(0), job(1), ... in order.

    The threads are daemons, which an executor's are not, so Ctrl-C waits for no piece.
    """
    orders: SimpleQueue[tuple[int, Future[Piece]] | None] = SimpleQueue()
    pending: deque[Future[Piece]] = deque()
    pools, started = thread_pools(), time.monotonic()
    hired = ordered = 0
    try:
        while pending or ordered < count:
            if hired <= 1:
                warm = time.monotonic() - started > _HEAD_START_SECONDS
                while hired < (min(_cores(n_jobs), count) if warm else 1):
                    work = (_work, job, orders, pools)
                    run = contextvars.copy_context().run
                    threading.Thread(target=run, args=work, daemon=True).start()
                    hired += 1
            while ordered < count and len(pending) < PIECES_AHEAD * hired:
                pending.append(Future())
                orders.put((ordered, pending[-1]))
                ordered += 1
            # Windows delivers Ctrl-C only between waits.
            if wait([pending[0]], _HEAD_START_SECONDS).done:
                yield pending.popleft().result()
    finally:
        for unwanted in pending:
            unwanted.cancel()
        for _ in range(hired):
            orders.put(None)


def _cores(n_jobs: int) -> int:
    import joblib

    return n_jobs if n_jobs > 0 else max(joblib.cpu_count() + 1 + n_jobs, 1)


def _work(
    job: Callable[[int], Piece], orders: SimpleQueue[tuple[int, Future[Piece]] | None], pools: Any
) -> None:
    # Some builds of BLAS keep a limit for each thread.
    pools.limit(limits=1)
    for index, outcome in iter(orders.get, None):
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(job(index))
            except BaseException as error:
                outcome.set_exception(error)
