"""Rendering C, C++ and ini templates, with filters that keep users' text as text."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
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


def python_comment(text: object) -> str:
    """One line of a Python comment. An `=` or `:` after "coding" would set the file's encoding."""
    line = "".join(char if char.isprintable() else " " for char in str(text))
    return re.sub(r"(?<=coding)(?=[:=])", " ", line)


def python_bytes(data: bytes | bytearray) -> str:
    """A `bytes` literal, over as many lines as it needs. The compiler joins them."""
    data = bytes(data)
    lines = [f"    {data[at : at + 32]!r}\n" for at in range(0, len(data), 32)]
    return f"(\n{''.join(lines)})" if len(lines) > 1 else repr(data)


def python_numbers(numbers: Iterable[int]) -> str:
    """A constant sequence of whole numbers: `bytes` if they fit, which takes the least heap."""
    found = tuple(numbers)
    return repr(bytes(found)) if all(0 <= number < 256 for number in found) else repr(found)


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
    environment.filters.update(
        python_comment=python_comment, python_bytes=python_bytes, python_numbers=python_numbers
    )
    return environment


def render(template: str, /, **values: object) -> str:
    return _environment().get_template(template).render(values)
