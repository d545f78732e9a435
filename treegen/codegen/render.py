"""Rendering C, C++ and ini templates, with filters that keep users' text as text."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING

from treegen.files import bundled

if TYPE_CHECKING:
    import jinja2


def comment(text: object) -> str:
    """One line that cannot end a C comment, open another, join the next line or form a trigraph."""
    line = "".join(char if char.isprintable() else " " for char in str(text))
    line = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", line)
    return re.sub(r"\\\s*$", r"\\.", line)


def c_string(text: object) -> str:
    """A C string literal of the text's UTF-8 bytes."""
    plain = set(range(32, 127)) - set(b'"\\?')
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03o}" for byte in str(text).encode()) + '"'


@functools.cache
def _environment() -> jinja2.Environment:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(bundled("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(comment=comment, c_string=c_string)
    return environment


def render(template: str, /, **values: object) -> str:
    return _environment().get_template(template).render(values)
