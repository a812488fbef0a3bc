"""Validators for attrs fields. An error names the owner, the field, the rule and what arrived."""

import math
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import Any

import attrs

from encompassing.errors import ParameterError

Validator = Callable[[Any, "attrs.Attribute[Any]", Any], None]


def satisfies(rule: Callable[[Any], bool], allowed: str) -> Validator:
    """A validator that accepts the values for which `rule` holds, described as `allowed`."""

    def validate(owner: object, field: "attrs.Attribute[Any]", value: object) -> None:
        if not rule(value):
            raise ParameterError(
                f"{type(owner).__name__} needs {field.name} to be {allowed}, got {value!r}."
            )

    return validate


def is_finite(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def is_positive(value: Any) -> bool:
    return is_finite(value) and value > 0


def is_whole(value: Any, at_least: int = 1) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= at_least


def as_tuple(values: Iterable[Any] | float) -> tuple[Any, ...]:
    """The converter for a field of several numbers. A lone number becomes a tuple of one."""
    return tuple(values) if isinstance(values, Iterable) else (values,)


def one_of(*choices: object) -> Validator:
    return satisfies(choices.__contains__, "one of " + ", ".join(map(repr, choices)))


def instance_of(kind: type) -> Validator:
    return satisfies(lambda value: isinstance(value, kind), f"an instance of {kind.__name__}")


finite = satisfies(is_finite, "a finite number")
positive = satisfies(is_positive, "a positive number")
whole = satisfies(is_whole, "a whole number from 1")


def require_choice(owner: str, name: str, value: object, choices: tuple[str, ...]) -> None:
    """The check of `one_of`, for a function's argument."""
    if value not in choices:
        allowed = ", ".join(map(repr, choices))
        raise ParameterError(f"{owner} needs {name} to be one of {allowed}, got {value!r}.")
