"""Small pieces that many commands are built from."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)

model_argument = click.argument("model_path", metavar="MODEL.json", type=PATH)
model_output = click.option(
    "-o", "--output", metavar="MODEL.json", required=True, type=FILE, help="The model file to write."
)


def together(*decorators: Decorator) -> Decorator:
    """One decorator for several options, which --help lists in this order."""

    def decorate(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def comma_list(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    """A callback that reads `A,B` as a list."""
    return None if text is None else [word.strip() for word in text.split(",")]
