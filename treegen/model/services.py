"""What a model's `save`, `plot` and `explain` methods call.

Files and views are built on `Model`, so it cannot import them. The package's `__init__` names them here
instead, and each loads on first use.
"""

from __future__ import annotations

TYPE_CHECKING = False  # this file loads before the command is ready for Ctrl-C, so it imports nothing
if TYPE_CHECKING:
    from typing import Any

PROVIDERS: dict[str, str] = {}  # "module:function" by the name of the service


def call(service: str, *arguments: Any, **options: Any) -> Any:
    import pkgutil

    return pkgutil.resolve_name(PROVIDERS[service])(*arguments, **options)
