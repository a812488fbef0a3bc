"""The stated limits, checked before any work starts."""

from encompassing.errors import LimitError

MAX_CATEGORIES = 50
MAX_ITEMS = 1_000
MAX_RESPONDENTS = 10_000_000
MAX_OBSERVATIONS = 10**12
MAX_RESAMPLES = 10**7
MAX_FILE_BYTES = 2 * 1024**3


def require_at_most(count: float, limit: int, what: str, remedy: str) -> None:
    """Refuse a `count` of `what` that is past `limit`."""
    if count > limit:
        raise LimitError(f"{count:,.0f} {what} is past the limit of {limit:,}. {remedy}")


def require_memory(needed: float, job: str, remedy: str) -> None:
    """Refuse a job that needs more bytes than this process can get."""
    import psutil

    free = psutil.virtual_memory().available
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
