"""Results go to standard output, and everything else to standard error."""

import json
import math
from typing import Any, Protocol

import click

from encompassing.results.text import printable


class Printable(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


def show(result: Printable, as_json: bool) -> None:
    """Print a result for people, or as strict JSON."""
    if as_json:
        click.echo(json.dumps(_plain(result.to_dict()), indent=2, allow_nan=False))
    else:
        click.echo(printable(str(result)))


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


def _plain(value: Any) -> Any:
    """Arrays become lists, and numbers that JSON lacks become null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
