"""The helper functions and macros of a header. It holds only those that its code mentions."""

from __future__ import annotations

import re

from treegen.codegen.render import render


def helpers_for(name: str, code: str) -> str:
    """The text of every helper that the code calls, directly or through another helper."""
    mention = re.compile(rf"\b{name}_([A-Za-z_]+_)\b")
    uses = set(mention.findall(code))
    while True:
        text = render("header/helpers.h.j2", name=name, uses=uses)
        called = set(mention.findall(text))
        if called <= uses:
            return text
        uses |= called
