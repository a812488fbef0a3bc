"""The stated limits, checked before any work starts."""

from contextlib import suppress
from pathlib import Path

from encompassing.errors import LimitError

MAX_CATEGORIES = 50
MAX_ITEMS = 1_000
MAX_RESPONDENTS = 10_000_000
MAX_OBSERVATIONS = 10**12
MAX_RESAMPLES = 10**7
MAX_FILE_BYTES = 2 * 1024**3

#: Linux's control groups, versions 2 and 1: the folder, and the names of the cap, the use, and
#: the part of that use which is only a cache of files.
_CONTROL_GROUPS = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def require_at_most(count: float, limit: int, what: str, remedy: str) -> None:
    """Refuse a `count` of `what` that is past `limit`."""
    if count > limit:
        raise LimitError(f"{count:,.0f} {what} is past the limit of {limit:,}. {remedy}")


def require_memory(needed: float, job: str, remedy: str) -> None:
    """Refuse a job that needs more bytes than this process can get."""
    import psutil

    free = min([psutil.virtual_memory().available, *room_in_containers()])
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        cap, _ = process.rlimit(psutil.RLIMIT_AS)
        if cap != psutil.RLIM_INFINITY:
            free = min(free, cap - process.memory_info().vms)
    if needed > free:
        raise LimitError(
            f"{job} needs about {needed / 1e9:.1f} GB of memory, "
            f"and {max(free, 0) / 1e9:.1f} GB is free. {remedy}"
        )


def room_in_containers(root: Path = Path("/")) -> list[int]:
    """The bytes left under each cap on this process's control group, and on those above it."""
    try:
        lines = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return []
    room = []
    for _, controller, group in (line.split(":", 2) for line in lines):
        if controller not in _CONTROL_GROUPS:
            continue
        mount, *files, cached = _CONTROL_GROUPS[controller]
        own = Path(group.lstrip("/"))
        for level in (own, *own.parents):
            folder = root / "sys/fs/cgroup" / mount / level
            # A level may be out of the container's sight, or have the cap "max".
            with suppress(OSError, ValueError):
                cap, used = (int((folder / name).read_text()) for name in files)
                stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                room.append(cap - used + int(stat.get(cached, 0)))
    return room
