"""How hot loops are compiled."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from treegen.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}
_new_helpers: list[Callable[..., Any]] = []
_kernels: dict[Callable[..., Any], Any] = {}
_lock = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile with numba, cached on disk and free of the GIL. Works as a decorator or a late call."""
    with _lock:
        if function not in _kernels:
            _kernels[function] = _dispatcher(function)
    return cast(Function, _kernels[function])


def helper(function: Function) -> Function:
    """Let kernels call a function that stays plain Python for everyone else.

    It cannot make arrays. Keep it in its kernel's file: numba's cache notices changes to that file alone.
    """
    _new_helpers.append(function)
    return function


def _dispatcher(function: Callable[..., Any]) -> Any:
    import numba
    from numba.extending import register_jitable

    _announce_compiling()
    while _new_helpers:
        # Counting references to the arrays passed would take longer than most helpers' work.
        register_jitable(_nrt=False, forceinline=True, **_OPTIONS)(_new_helpers.pop())
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return numba.njit(**_OPTIONS)(function)


@functools.cache
def _announce_compiling() -> None:
    from numba.core import event

    class Notice(event.Listener):
        given = False

        def on_start(self, started: event.Event) -> None:
            if not self.given and started.data["dispatcher"].py_func in _kernels:
                self.given = True
                log.info("Compiling treegen's inner loops for this computer. Later runs skip this.")

        def on_end(self, ended: event.Event) -> None:
            pass

    event.register("numba:compile", Notice())
