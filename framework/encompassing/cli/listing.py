"""`encompassing plugins`."""

import inspect
from itertools import groupby
from typing import Any

import attrs
import click

from encompassing.cli.options import json_option
from encompassing.cli.output import show
from encompassing.discovery.registry import Entry, registry
from encompassing.errors import EncompassingError


@attrs.frozen
class _Listing:
    entries: list[dict[str, str]]
    problems: list[str]

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self)

    def __str__(self) -> str:
        lines = []
        width = max((len(entry["name"]) for entry in self.entries), default=0)
        for plugin, entries in groupby(self.entries, lambda entry: entry["plugin"]):
            lines += [plugin, *(f"  {e['name']:<{width}}  {e['kind']}" for e in entries)]
        return "\n".join(lines + self.problems)


def _described(entry: Entry) -> dict[str, str]:
    from encompassing.components.base import Component

    target = entry.load()
    kind = entry.kind
    if inspect.isclass(target):
        roles = [base for base in target.__mro__ if Component in base.__bases__]
        kind = roles[0].__name__ if roles else "class"
    return {"name": entry.name, "kind": kind, "plugin": entry.plugin}


@click.command()
@json_option
def plugins(as_json: bool) -> None:
    """List what the installed plugins offer, and any that failed."""
    entries, problems = [], list(map(str, registry().problems))
    for entry in registry().entries.values():
        try:
            entries.append(_described(entry))
        except EncompassingError as problem:
            problems.append(str(problem))
    show(_Listing(entries, problems), as_json)
