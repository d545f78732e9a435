"""How hot loops are compiled."""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import numpy as np

from treegen.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_new_helpers: list[Callable[..., Any]] = []
_kernels: dict[Callable[..., Any], _Kernel] = {}
_interpreting = ContextVar("interpreting", default=False)
_lock = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile with numba on first use, cached on disk and free of the GIL. A decorator, or a late call."""
    return cast(Function, _kernels.get(function) or _kernels.setdefault(function, _Kernel(function)))


def helper(function: Function) -> Function:
    """Let kernels call a function that stays plain Python for everyone else.

    It cannot make arrays. Keep it in its kernel's file: numba's cache notices changes to that file alone.
    """
    _new_helpers.append(function)
    return function


@contextlib.contextmanager
def interpreted_if(small: bool) -> Iterator[None]:
    """Run this thread's kernels as plain Python, for a job that is done before numba would have loaded."""
    token = _interpreting.set(small)
    try:
        with np.errstate(all="ignore" if small else None):  # compiled code wraps round in silence
            yield
    finally:
        _interpreting.reset(token)


class _Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._dispatcher = function, None

    def __call__(self, *arguments: Any) -> Any:
        return (self._function if _interpreting.get() else self._dispatcher or self._compiled())(*arguments)

    @property
    def _numba_type_(self) -> Any:
        """What numba asks for when one kernel calls another."""
        return self._compiled()._numba_type_

    def _compiled(self) -> Any:
        with _lock:
            self._dispatcher = self._dispatcher or _dispatcher(self._function)
        return self._dispatcher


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
