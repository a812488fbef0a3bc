"""Write the stub that gives `encompassing.<name>` its types: python -m tests.public_names"""

from itertools import groupby
from pathlib import Path

from encompassing.discovery.public_names import FRAMEWORK_NAMES
from encompassing.discovery.registry import registry

STUB = Path(__file__).parents[1] / "framework" / "encompassing" / "__init__.pyi"


def built_in():
    """The "module:name" of every public name that this distribution has."""
    entries = [entry for entry in registry().entries.values() if entry.kind != "command"]
    offered = [e.target for e in entries if str(e.target).startswith("encompassing_plugins.")]
    return sorted(target.split(":") for target in [*FRAMEWORK_NAMES.values(), *offered])


def stub():
    lines = ["# Written by `python -m tests.public_names`. At run time these load on first use."]
    lines += ["# ruff: noqa", "# fmt: off", "from typing import Any", ""]
    for module, targets in groupby(built_in(), lambda target: target[0]):
        lines.append(f"from {module} import " + ", ".join(f"{n} as {n}" for _, n in targets))
    return "\n".join(
        [*lines, "", "__version__: str", "", "def __getattr__(name: str) -> Any: ...", ""]
    )


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")
