"""Whether a subclass's own method is what runs."""

import copy
import functools
from collections.abc import Callable
from inspect import getattr_static
from typing import Any

import attrs

from encompassing.conformance.setting import Setting
from encompassing.errors import CompositionError

#: The method that defines each kind of component, by its place in a test.
DEFINING = {
    "null": "sample",
    "observability": "observe",
    "alternative": "posterior",
    "bptv": "given",
    "functional": "__call__",
    "divergence": "__call__",
}


def an_override_is_run_or_refused(setting: Setting) -> None:
    role = next(role for role, part in setting.parts.items() if part is setting.component)
    test, data, method = setting.test, setting.data(), DEFINING[role]

    def run(part: Any) -> None:
        attrs.evolve(test, **{role: part}).run(data, n_resamples=3, rng=0, n_jobs=1)

    setting.require(
        is_honoured(setting.component, method, run),
        f".{method}() was never called by the test, so a subclass that overrides it would be "
        f'ignored. Call it, or mark what takes its place with @stands_in_for("{method}").',
    )


def is_honoured(component: Any, name: str, use: Callable[[Any], object]) -> bool:
    """Whether `use` calls a subclass's override of a method or property, or refuses it by name."""
    kind, calls = type(component), []
    member = getattr_static(kind, name)
    inherited: Any = member.fget if isinstance(member, property) else member

    @functools.wraps(inherited)
    def override(*args: Any, **kwargs: Any) -> Any:
        calls.append(name)
        return inherited(*args, **kwargs)

    own = property(override) if isinstance(member, property) else override
    subclass = type(f"Overriding{kind.__name__}", (kind,), {name: own, "__slots__": ()})
    part = copy.copy(component)
    object.__setattr__(part, "__class__", subclass)
    try:
        use(part)
    except CompositionError as refusal:
        return bool(calls) or subclass.__name__ in str(refusal)
    return bool(calls)
