"""One way to compile a numeric kernel, for built-in and outside plugins."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Loops may be reordered so that they vectorise, but NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"}}


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and cache the code where a folder can be written.

    The cache misses an edit to a callee in another file, so kernels that call each other
    share a file.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a scalar function that vanishes into its caller's loop, so the loop vectorises."""
    options = _OPTIONS | {"fastmath": {"contract"}}
    return cast(Function, numba.njit(forceinline=True, **options)(function))


class _CompileNotice(event.Listener):
    """Explain the pause, once, when the cache has no code for a kernel."""

    said = False

    def on_start(self, _: object) -> None:
        if not self.said:
            self.said = True
            logging.getLogger("encompassing").info("Compiling numeric code for its first use.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompileNotice())
