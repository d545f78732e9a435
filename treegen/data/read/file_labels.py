"""The labels that files get from their names or their folders."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from treegen.data.read.columns.levels import label_key
from treegen.data.read.sheet import Cells, Sheet, fold, tidy
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import listed, listing, plain

SPLITS = re.compile(
    r"(?i)(train|test|valid|val|dev)(ing|ation)?([-_ ]?(data|set))?"
)  # folders that are no class


def without_numbering(name: str) -> str:
    """Return `walk` for `walk_01`, `walk.3`, `walk (2)`, `walk7` or `2024-05-01_walk`."""
    if not name[:1].isdigit():
        name = name.partition(".")[0] + (
            "_0" if "." in name else ""
        )  # Edge Impulse puts a hash after the dot
    name = re.sub(r"^\d\d+([-_ T]\d+)*[-_ ]+(?=[^\W\d])", "", name)
    parted = re.sub(r"(?<=.)([-_ .T]\d+| ?\(\d+\))+$", "", name)
    return (parted if parted != name else re.sub(r"(?<=[^\W\d])\d+$", "", name)).strip("-_ ") or name


def labels_from(files: Sequence[str], part: str) -> list[str]:
    """Return each file's label, by one of `LABEL_SOURCES`."""
    if part == "folder":
        return [tidy(os.path.basename(os.path.dirname(os.path.abspath(file)))) for file in files]
    stems = [tidy(Path(file).stem) for file in files]
    if part == "full-name":  # without the number of the take, if another number is left
        return [re.sub(r"(?<=\d)[-_ .]\d+$", "", stem) for stem in stems]
    return list(map(without_numbering, stems))


def label_source(files: Sequence[str]) -> str:
    """Return the part of the paths that varies, or the folder if each has names of its own."""
    names = list(map(fold, labels_from(files, "name")))
    folders = labels_from(files, "folder")
    are_numbered = all(map(str.isdigit, names))
    if len(set(folders)) == 1 or all(map(SPLITS.fullmatch, folders)):
        are_takes = are_numbered and len(set(names)) == len(names) and max(map(len, names)) > 1
        return "folder" if are_takes else "name"
    if are_numbered or len(set(names)) == 1 or len(set(zip(names, folders))) == len(set(names)):
        return "folder"
    if len(set(map(without_numbering, folders))) == 1:  # day1, day2
        return "name"
    raise InputError(
        f"The files could be labelled by their names ({listed(sorted(set(names)), 3)}) or by their folders "
        f"({listed(sorted(set(folders)), 3)}). Say which with --label-from name or --label-from folder."
    )


def label_cells(sheet: Sheet, labels: Sequence[str]) -> Cells:
    """Return the column that gives each row its file's label."""
    cells = Cells.of(labels, kind="nominal")
    return cells.take(np.zeros(sheet.rows, int) if sheet.file_of is None else sheet.file_of)


def tell_labels(files: Sequence[str], labels: Sequence[str], part: str) -> None:
    by_label: dict[object, tuple[str, list[str]]] = {}
    for file, label in zip(files, labels):
        by_label.setdefault(label_key(label), (label, []))[1].append(plain(os.path.basename(file)))
    lines = [f"\n  {listed([label])}: {listing(names)}" for label, names in by_label.values()]
    log.info(
        "Each file is labelled by its %s:%s", "folder" if part == "folder" else "name", listing(lines, 40, "")
    )


def fill_labels(sheet: Sheet, at: int) -> dict[str, str]:
    """Label by their names the files that lack a target column of words."""
    lacking = sheet.lacking.get(sheet.names[at])
    if not lacking or sheet.cells[at].numbers is not None:
        sheet.require([at], "Make the files match.")
        return {}
    part = label_source(sheet.files)
    labels = labels_from(sheet.files, part)
    values, codes = Cells.joined([sheet.cells[at], label_cells(sheet, labels)]).spelled()
    is_lacking = np.isin(sheet.files, lacking)[sheet.file_of]
    sheet.cells[at] = Cells(
        values=values, codes=np.where(is_lacking, codes[sheet.rows :], codes[: sheet.rows])
    )
    found = dict(zip(sheet.files, labels))
    tell_labels(lacking, [found[file] for file in lacking], part)
    return {file: found[file] for file in lacking}
