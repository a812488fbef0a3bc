"""Find what the installed plugins offer. One broken plugin does not stop the rest."""

import os
import pkgutil
import re
import threading
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from typing import Any

import attrs
import pluggy

from encompassing.discovery.hooks import PROJECT, Hooks
from encompassing.discovery.public_names import FRAMEWORK_NAMES
from encompassing.errors import EncompassingError

#: A comma-separated list of plugins that are not to be loaded.
DISABLE_VARIABLE = "ENCOMPASSING_DISABLE_PLUGINS"

_KINDS = ("component", "function", "command")
_RESERVED = {*FRAMEWORK_NAMES, "plugins"}
_FAILURES = (Exception, SystemExit)
_NO_HOOKS = "has no hooks; decorate each with @hookimpl"


@attrs.frozen
class Entry:
    """One name on offer."""

    name: str
    kind: str
    plugin: str
    target: object

    def load(self) -> Any:
        try:
            found = (
                pkgutil.resolve_name(self.target) if isinstance(self.target, str) else self.target
            )
            if self.kind == "command":
                import click

                if not isinstance(found, click.Command):
                    raise TypeError("it is not a click command")
        except _FAILURES as error:
            problem = Problem(self.plugin, f"could not load {self.name}: {error!r}")
            raise EncompassingError(str(problem)) from error
        return found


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
    waiting: list[metadata.EntryPoint] = attrs.Factory(list)
    _lock: threading.RLock = attrs.field(factory=threading.RLock, init=False)
    _manager: pluggy.PluginManager = attrs.field(init=False)

    @_manager.default
    def _new_manager(self) -> pluggy.PluginManager:
        manager = pluggy.PluginManager(PROJECT)
        manager.add_hookspecs(Hooks)
        return manager

    def load_waiting(self) -> None:
        """Load the plugins that wait. One that looks up names as it loads sees the earlier ones."""
        with self._lock:
            points, self.waiting = self.waiting, []
            for point in points:
                self.add(point)

    def add(self, point: metadata.EntryPoint) -> None:
        """Load one plugin, or record why it could not be."""
        if self._manager.has_plugin(point.name):
            cause = f"uses the entry point {point.name}, which is taken; name it after your project"
            self.problems.append(Problem(point.value, cause))
            return
        hookless = Problem(point.name, _NO_HOOKS)
        self.problems = [problem for problem in self.problems if problem != hookless]
        try:
            offers = self._offers(point)
        except _FAILURES as error:
            self.problems.append(Problem(point.name, f"failed to load: {error!r}"))
            return
        if offers is None:
            # It may be half imported, and have called us from above its hooks. Try it again later.
            self.problems.append(hookless)
            self.waiting.append(point)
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

    def _offers(self, point: metadata.EntryPoint) -> list[Entry] | None:
        plugin = point.load()
        others = self._manager.get_plugins()
        try:
            self._manager.register(plugin, point.name)
            self._manager.check_pending()
            if not self._manager.get_hookcallers(plugin):
                self._manager.unregister(plugin)
                return None
            return [
                Entry(_name_of(target), kind, point.name, target)
                for kind in _KINDS
                # Called directly: pluggy would drop the None of a hook that forgot to return.
                for hook in getattr(self._manager.hook, f"{PROJECT}_{kind}s").get_hookimpls()
                if hook.plugin is plugin
                for target in _listed(hook.function())
            ]
        except _FAILURES:
            # Left in, its misspelt hook would fail the check of every later plugin.
            if plugin not in others and self._manager.is_registered(plugin):
                self._manager.unregister(plugin)
            raise


def _listed(offered: Any) -> list[Any]:
    if isinstance(offered, str) or not isinstance(offered, Iterable):
        raise TypeError(f"a hook returns a list, not {offered!r}")
    return list(offered)


def _name_of(target: Any) -> str:
    if isinstance(target, str):
        return re.split("[:.]", target)[-1]
    if not (name := getattr(target, "__name__", None) or getattr(target, "name", None)):
        raise TypeError(f"a hook offers classes, functions or commands, not {target!r}")
    return str(name)


@cache
def discovered() -> Registry:
    """The installed plugins, not yet loaded. The built-in ones will claim their names first."""
    disabled = {name.strip() for name in os.environ.get(DISABLE_VARIABLE, "").split(",")}
    points = (point for point in metadata.entry_points(group=PROJECT) if point.name not in disabled)
    return Registry(
        waiting=sorted(points, key=lambda p: (p.dist is None or p.dist.name != PROJECT, p.name))
    )


def registry() -> Registry:
    """Every installed plugin, loaded on first use."""
    found = discovered()
    found.load_waiting()
    return found
