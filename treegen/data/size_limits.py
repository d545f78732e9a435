"""The largest tables that treegen takes. Each is checked before the memory for it is claimed."""

from treegen.errors import InputError

MAX_FILE_BYTES = 1_000_000_000
MAX_WORKBOOK_BYTES = 500_000_000  # unpacked
MAX_FILES = 100_000  # in a folder
MAX_ROWS = 10_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 200_000_000
MAX_LEVELS = 10_000
MAX_CLASSES = 4_096
MAX_TEXT = 1_000  # characters in a name or a label


def check_size(source: str, rows: int, columns: int) -> None:
    for count, limit, what, way_out in (
        (columns, MAX_COLUMNS, "columns", "Keep only the columns that matter"),
        (rows, MAX_ROWS, "rows", "Use a sample of the rows"),
        (rows * columns, MAX_CELLS, "cells", "Use fewer rows or columns"),
    ):
        if count > limit:
            raise InputError(f"{source} is past the limit of {limit:,} {what}. {way_out}.")
