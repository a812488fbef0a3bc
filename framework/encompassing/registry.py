"""Find what the installed plugins offer. One broken plugin does not stop the rest."""

import os
import pkgutil
from functools import cache
from importlib import metadata
from typing import Any

import attrs
import pluggy

from encompassing.errors import EncompassingError
from encompassing.hooks import PROJECT, Hooks
from encompassing.public import FRAMEWORK_NAMES

#: A comma-separated list of plugins that are not to be loaded.
DISABLE_VARIABLE = "ENCOMPASSING_DISABLE_PLUGINS"

_KINDS = ("component", "function", "command")
_RESERVED = {*FRAMEWORK_NAMES, "plugins"}


@attrs.frozen
class Entry:
    """One name on offer."""

    name: str
    kind: str
    plugin: str
    target: object

    def load(self) -> Any:
        if not isinstance(self.target, str):
            return self.target
        try:
            return pkgutil.resolve_name(self.target)
        except Exception as error:
            problem = Problem(self.plugin, f"could not load {self.name}: {error!r}")
            raise EncompassingError(str(problem)) from error


@attrs.frozen
class Problem:
    plugin: str
    cause: str

    def __str__(self) -> str:
        return f"The plugin {self.plugin} {self.cause}."


@attrs.define
class Registry:
    """The entries by name, which is unique across kinds, and what went wrong on the way."""

    entries: dict[str, Entry] = attrs.Factory(dict)
    problems: list[Problem] = attrs.Factory(list)
    _manager: pluggy.PluginManager = attrs.field(init=False)

    @_manager.default
    def _new_manager(self) -> pluggy.PluginManager:
        manager = pluggy.PluginManager(PROJECT)
        manager.add_hookspecs(Hooks)
        return manager

    def add(self, point: metadata.EntryPoint) -> None:
        """Load one plugin, or record why it could not be."""
        try:
            offers = self._offers(point)
        except Exception as error:
            self.problems.append(Problem(point.name, f"failed to load: {error!r}"))
            return
        for entry in offers:
            if entry.name in _RESERVED or entry.name in self.entries:
                owner = (
                    "the framework" if entry.name in _RESERVED else self.entries[entry.name].plugin
                )
                cause = f"offers {entry.name}, a name that {owner} has taken; rename it"
                self.problems.append(Problem(point.name, cause))
            else:
                self.entries[entry.name] = entry

    def _offers(self, point: metadata.EntryPoint) -> list[Entry]:
        plugin = point.load()
        others = self._manager.get_plugins()
        try:
            self._manager.register(plugin, point.name)
            self._manager.check_pending()
            return [
                Entry(_name_of(target), kind, point.name, target)
                for kind in _KINDS
                for offered in self._manager.subset_hook_caller(f"{PROJECT}_{kind}s", others)()
                for target in offered
            ]
        except Exception:
            # Left in, its misspelt hook would fail the check of every later plugin.
            if plugin not in others and self._manager.is_registered(plugin):
                self._manager.unregister(plugin)
            raise


def _name_of(target: Any) -> str:
    if isinstance(target, str):
        return target.rpartition(":")[2]
    return str(getattr(target, "__name__", None) or target.name)


@cache
def registry() -> Registry:
    """Every installed plugin, loaded on first use. The built-in ones claim their names first."""
    disabled = {name.strip() for name in os.environ.get(DISABLE_VARIABLE, "").split(",")}
    found = Registry()
    points = metadata.entry_points(group=PROJECT)
    for point in sorted(points, key=lambda p: (p.dist is None or p.dist.name != PROJECT, p.name)):
        if point.name not in disabled:
            found.add(point)
    return found
