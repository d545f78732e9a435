"""How hot loops are compiled."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


@functools.cache
def _compiled(function: Callable[..., Any]) -> Any:
    import numba

    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def kernel(function: Function) -> Function:
    """Compile with numba, cached on disk and free of the GIL. Works as a decorator or a late call."""
    return cast(Function, _compiled(function))
