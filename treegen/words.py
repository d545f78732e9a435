"""Numbers and users' labels as short, safe text."""

from __future__ import annotations

import re
import shutil
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

# Controls, line breaks and direction overrides would act on a terminal, and some are illegal in XML.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
LONGEST_QUOTE = 60  # characters
_GLUE = "\0"  # `plain` leaves none in a label


def plain(label: object) -> str:
    """A user's label on one line, with control characters spelled out."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(label))


def counted(number: float, one: str, many: str | None = None) -> str:
    whole = round(number)
    return f"{whole:,} {one if whole == 1 else many or one + 's'}"


def percent(share: float, digits: int = 1) -> str:
    """Only all is 100% and only none is 0%."""
    if share in (0, 1):
        return f"{share:.0%}"
    step = 10.0**-digits
    if 100 * share < step / 2:
        return f"<{step:.{digits}f}%"
    return f"{min(100 * share, 100 - step):.{digits}f}%"


def number(value: float, sign: str = "") -> str:
    """About four significant digits, without an exponent at everyday sizes."""
    return f"{value:{sign},.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:{sign}.4g}"


def duration(microseconds: float) -> str:
    return f"{microseconds:,.1f} µs" if microseconds < 1000 else f"{microseconds / 1000:,.2f} ms"


def listing(words: Sequence[str], most: int = 12, between: str = ", ") -> str:
    return between.join(words[:most]) + _and_more(len(words) - most)


def listed(items: Sequence[Any], most: int = 8) -> str:
    """Users' values for a message: quoted, escaped and cut short."""
    shown = [repr(item[:LONGEST_QUOTE] if isinstance(item, str) else item) for item in items[:most]]
    return ", ".join(shown) + _and_more(len(items) - most)


def _and_more(left_out: int) -> str:
    return f" and {left_out:,} more" if left_out > 0 else ""


def either(choices: Iterable[str]) -> str:
    """`a, b or c`."""
    return " or ".join(", ".join(choices).rsplit(", ", 1))


def unbroken(phrase: str) -> str:
    """A phrase that `wrap` keeps on one line where it can."""
    return phrase.replace(" ", _GLUE) if len(phrase) <= 40 else phrase


def wrap(text: str, width: int) -> list[str]:
    return [line.replace(_GLUE, " ") for line in textwrap.wrap(text, width, break_on_hyphens=False)]


def terminal_width() -> int:
    """The characters that fit on a line. A file or a pipe gets as many as a usual terminal."""
    return max(40, shutil.get_terminal_size().columns)


def folded(line: str, width: int, indent: str = "    ") -> list[str]:
    """A long line broken at its spaces, with the later parts indented."""
    if len(line) <= width:
        return [line]
    return textwrap.wrap(
        line, width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )


def columns(rows: Sequence[Sequence[str]], align: str, indent: str = "  ") -> list[str]:
    """Lines with the cells lined up. `align` has a `<` or `>` for each column."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, cells)) for cells in zip(*rows)]

    def pad(cell: str, width: int, side: str) -> str:
        gap = " " * (width - cell_len(cell))
        return cell + gap if side == "<" else gap + cell

    return [(indent + "  ".join(map(pad, row, widths, align))).rstrip() for row in rows]


def is_formula(cell: str) -> bool:
    """Whether a spreadsheet would run the cell."""
    return cell.lstrip().startswith(("=", "+", "-", "@"))


def inert(cell: str) -> str:
    """A cell that a spreadsheet shows as text."""
    return f"'{cell}" if is_formula(cell) else cell
