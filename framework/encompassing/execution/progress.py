"""A progress bar on standard error, for long runs on a terminal."""

import sys
import threading
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

Item = TypeVar("Item")

_PATIENCE_SECONDS = 1.0


def tracked(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Yield the items. Once that has taken a second, show progress and the time left."""
    watched = sys.stderr and sys.stderr.isatty()
    if not watched or threading.current_thread() is not threading.main_thread():
        yield from items
        return
    bar = _Bar(total, label)
    bar.start()
    try:
        for item in items:
            bar.done += 1
            yield item
    finally:
        bar.finished.set()
        bar.join()


class _Bar(threading.Thread):
    """Drawn by a thread of its own, so that it appears even while the first item is awaited."""

    def __init__(self, total: int, label: str) -> None:
        super().__init__(daemon=True)
        self.total, self.label, self.done = total, label, 0
        self.finished = threading.Event()

    def run(self) -> None:
        if self.finished.wait(_PATIENCE_SECONDS):
            return
        with _display() as display:
            task = display.add_task(self.label, total=self.total, completed=self.done)
            while not self.finished.wait(0.2):
                display.update(task, completed=self.done, refresh=True)


def _display() -> Any:
    from rich import progress
    from rich.console import Console

    class KeepingCursor(Console):
        """A run that is killed could never show the cursor again."""

        def show_cursor(self, show: bool = True) -> bool:
            return False

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=KeepingCursor(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
