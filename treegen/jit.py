"""How hot loops are compiled, and the one rule for when they are not.

A kernel is compiled by numba. Loading numba takes about half a second, though, so a job that plain Python
finishes sooner says how large it is with `job_of`, and its kernels then run as they are written.
"""

from __future__ import annotations

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import numpy as np

from treegen.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

PLAIN_STEPS = 100_000  # rounds of an inner loop that plain Python does while numba would still be loading

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_new_helpers: list[Callable[..., Any]] = []
_kernels: set[Callable[..., Any]] = set()
_is_plain: ContextVar[bool | None] = ContextVar("is_plain", default=None)  # None outside any job
_lock = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile with numba on first use, cached on disk and free of the GIL."""
    _kernels.add(function)
    return cast(Function, _Kernel(function))


def helper(function: Function) -> Function:
    """Let kernels call a function that stays plain Python for everyone else.

    It cannot make arrays. Keep it in its kernel's file: numba's cache notices changes to that file alone.
    """
    _new_helpers.append(function)
    return function


@contextlib.contextmanager
def job_of(steps: float) -> Iterator[None]:
    """Mark a job of about this many rounds of its inner loops. Of nested jobs, the outermost decides."""
    is_plain = _is_plain.get()
    if is_plain is None:
        is_plain = _suits_plain_python(steps)
    token = _is_plain.set(is_plain)
    try:
        with np.errstate(all="ignore" if is_plain else None):  # compiled code wraps round in silence
            yield
    finally:
        _is_plain.reset(token)


def _suits_plain_python(steps: float) -> bool:
    return steps < PLAIN_STEPS and "numba" not in sys.modules


class _Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._dispatcher = None

    def __call__(self, *arguments: Any) -> Any:
        if _is_plain.get():
            return self._function(*arguments)
        return (self._dispatcher or self._compiled())(*arguments)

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
