"""The hooks by which plugins, built in or not, offer what they have."""

from collections.abc import Iterable

import pluggy

PROJECT = "encompassing"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


class Hooks:
    """Each hook returns objects, or "module:name" strings that are imported on first use."""

    @hookspec
    def encompassing_components(self) -> Iterable[object]:
        """Classes, which become `encompassing.<Name>`."""
        raise NotImplementedError

    @hookspec
    def encompassing_functions(self) -> Iterable[object]:
        """Functions, which become `encompassing.<name>`."""
        raise NotImplementedError

    @hookspec
    def encompassing_commands(self) -> Iterable[object]:
        """Click commands, which become `encompassing <name>`."""
        raise NotImplementedError
