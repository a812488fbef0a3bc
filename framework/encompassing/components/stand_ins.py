"""What a component says is what runs.

A fast route, a closed form or a declaration *stands in* for the methods that it was written for.
It holds only while those very methods do, so overriding one of them withdraws it.
"""

from collections.abc import Callable
from inspect import getattr_static
from typing import Any, NoReturn, TypeVar

from encompassing.errors import CompositionError

Member = TypeVar("Member")

#: The class attribute that maps each of a class's own stand-ins to the methods behind it.
_DECLARED = "__stand_ins__"


def stands_in_for(*methods: str) -> Callable[[Member], Member]:
    """Mark a method, property or class attribute as true only of this class's own `methods`.

    A subclass that overrides one of those, and not the marked member, gets the more general
    member of a base class. Where there is none, using the member is refused by name.
    """

    def mark(member: Any) -> Any:
        return _Marked(member, methods)

    return mark


def is_written_for(part: object, kind: type, *methods: str) -> bool:
    """Whether `part` is a `kind` with that class's own `methods`, as outside code may assume."""
    return isinstance(part, kind) and not _replaced(type(part), kind, methods)


def withdraw_stale(cls: type) -> None:
    """Replace each inherited stand-in whose methods `cls` has replaced, and those built on it."""
    for name in {name: None for base in cls.__mro__ for name in vars(base).get(_DECLARED, ())}:
        owners = [base for base in cls.__mro__ if name in vars(base)]
        if replaced := _replaced(cls, owners[0], _behind(owners[0], name)):
            sound = (base for base in owners if not _replaced(cls, base, _behind(base, name)))
            general = next(sound, None)
            member = vars(owners[0] if general is None else general)[name]
            if general is None or getattr(member, "__isabstractmethod__", False):
                _declare(cls, name, _refusal(member, owners[0], name, replaced[0]), ())
            else:
                _declare(cls, name, member, _behind(general, name))
            return withdraw_stale(cls)
    return None


class _Marked:
    def __init__(self, member: object, methods: tuple[str, ...]) -> None:
        self.member, self.methods = member, methods

    def __set_name__(self, owner: type, name: str) -> None:
        _declare(owner, name, self.member, self.methods)


def _declare(owner: type, name: str, member: object, methods: tuple[str, ...]) -> None:
    setattr(owner, name, member)
    setattr(owner, _DECLARED, {**vars(owner).get(_DECLARED, {}), name: methods})


def _behind(owner: type, name: str) -> tuple[str, ...]:
    return tuple(vars(owner).get(_DECLARED, {}).get(name, ()))


def _replaced(cls: type, owner: type, methods: tuple[str, ...]) -> list[str]:
    return [
        name for name in methods if getattr_static(cls, name) is not getattr_static(owner, name)
    ]


def _refusal(member: object, owner: type, name: str, replaced: str) -> object:
    def refuse(self: object, *_: Any, **__: Any) -> NoReturn:
        raise CompositionError(
            f"{type(self).__name__} overrides {replaced}, but inherits {owner.__name__}.{name}, "
            f"which holds only for {owner.__name__}'s own. Override {name} too."
        )

    return refuse if callable(member) else property(refuse)
