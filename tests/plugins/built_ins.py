"""Every built-in component in a setting, gathered from each area's `built_ins.py`.

An area's SETTINGS lists (component, setting) pairs. A setting holds the keywords of `checks`.
"""

from importlib import import_module
from pathlib import Path

from encompassing.conformance import checks
from encompassing.conformance.suite import KINDS

AREAS = {
    path.parent.name: import_module(f"{__package__}.{path.parent.name}.built_ins")
    for path in sorted(Path(__file__).parent.glob("*/built_ins.py"))
}
SETTINGS = [pair for area in AREAS.values() for pair in area.SETTINGS]


def checks_in(component, setting):
    companions = {
        role: part
        for role, part in setting.items()
        if not any(isinstance(component, kind) and role == KINDS[kind][0] for kind in KINDS)
    }
    return checks(component, **{"level_sets": 20} | companions)
