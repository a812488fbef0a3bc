"""A progress bar on standard error, for long runs on a terminal."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_PATIENCE_SECONDS = 1.0


def tracked(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Yield the items. Once that has taken a second, show progress and the time left."""
    remaining = iter(items)
    if sys.stderr and sys.stderr.isatty() and threading.current_thread() is threading.main_thread():
        started = time.monotonic()
        for done, item in enumerate(remaining, start=1):
            yield item
            if done < total and time.monotonic() - started > _PATIENCE_SECONDS:
                yield from _with_bar(remaining, done, total, label)
    yield from remaining


def _with_bar(items: Iterator[Item], done: int, total: int, label: str) -> Iterator[Item]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total, completed=done)
        for item in items:
            yield item
            bar.advance(task)
