"""Every built-in component keeps the contract that outsiders' components are held to."""

import inspect

import pytest

from encompassing.conformance.suite import KINDS
from encompassing.discovery.registry import registry
from tests.plugins.built_ins import SETTINGS, checks_in


@pytest.mark.parametrize("check", [c for pair in SETTINGS for c in checks_in(*pair)], ids=str)
def test_built_in_conforms(check):
    check()


def test_no_built_in_is_left_out():
    offered = [
        entry.load()
        for entry in registry().entries.values()
        if entry.kind == "component" and entry.plugin.startswith("encompassing-")
    ]
    concrete = {
        each for each in offered if issubclass(each, tuple(KINDS)) and not inspect.isabstract(each)
    }
    assert concrete == {type(component) for component, _ in SETTINGS}
