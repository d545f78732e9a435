"""The discernibility matrix, laid out for a terminal."""

from __future__ import annotations

import string
from collections.abc import Iterator, Sequence

from treegen.words import columns, folded, plain

EMPTY = "·"
MOST_LETTERS = 26  # a field of more columns would leave room for no other beside it

Field = tuple[str, ...]


def matrix_lines(matrix: Sequence[Sequence[Field]], names: Sequence[str], width: int) -> Iterator[str]:
    """A grid with a letter for each column of the table, cut into blocks that fit `width`.

    A symmetric matrix shows its lower half. A table with too many columns for letters gets a line a field.
    """
    rows = [list(row) for row in matrix]
    is_symmetric = all(row[other] == rows[other][at] for at, row in enumerate(rows) for other in range(at))
    if is_symmetric:
        rows = [row[:at] for at, row in enumerate(rows)]
    if len(names) > MOST_LETTERS:
        yield from _listed(rows, width)
        return
    is_lettered = all(len(plain(name)) == 1 for name in names)
    letters = dict(zip(names, names if is_lettered else string.ascii_lowercase))
    cells = [["".join(letters[name] for name in field) or EMPTY for field in row] for row in rows]
    yield from _blocks(cells, width)
    if not is_lettered:
        yield from (f"{letter} = {plain(name)}" for name, letter in letters.items())
    yield f"{EMPTY} = nothing to discern"


def _blocks(cells: list[list[str]], width: int) -> Iterator[str]:
    room = width - max(len("row"), len(str(len(cells))))
    blocks: list[list[int]] = []
    left = 0
    for other in range(max(map(len, cells))):
        needed = 2 + max(len(str(other + 1)), *(len(row[other]) for row in cells if other < len(row)))
        if needed > left:
            blocks.append([])
            left = room
        blocks[-1].append(other)
        left -= needed
    for block in blocks:
        grid = [["row", *(str(other + 1) for other in block)]]
        for at, row in enumerate(cells, 1):
            if block[0] < len(row):
                grid.append([str(at), *(row[other] if other < len(row) else "" for other in block)])
        yield from columns(grid, ">" + "<" * len(block), indent="")
        yield ""


def _listed(rows: list[list[Field]], width: int) -> Iterator[str]:
    for at, row in enumerate(rows, 1):
        for other, field in enumerate(row, 1):
            if field:
                yield from folded(f"rows {at} and {other}: {', '.join(map(plain, field))}", width)
