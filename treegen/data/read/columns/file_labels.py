"""The labels that files get from their names or their folders."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from treegen.data.read.columns.kinds import holds_classes
from treegen.data.read.columns.levels import label_key
from treegen.data.read.columns.numbers import read_numbers
from treegen.data.read.sheet import LABEL_NAMES, Cells, Sheet, fold, tidy
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import listed, listing, plain

SPLITS = re.compile(r"(?i)(train|test|valid|val|dev)(ing|ation)?([-_ ]?(data|set))?")  # these are no classes
# What tells takes apart, tried in turn: Edge Impulse's hash, a leading date, and numbers at the end.
HASH = re.compile(r"\.[0-9a-z]{8}(\..*)?$|(?<=\D)\..*|[-_][0-9a-f]{8}[-0-9a-f]*$|(?i:( -)? copy)( \d+)?$")
DATE = re.compile(r"^\d\d+([-_ T]\d+)*[-_ ]+(?=[^\W\d])")
NUMBERS = re.compile(r"(?<=.)([-_ .](take)?\d+(T\d+)?Z?| ?\(\d+\))+$")
JOINED_NUMBER = re.compile(r"(?<=[^\W\d])\d+$")


def without_numbering(name: str) -> str:
    """Return `walk` for `walk_01`, `walk.3`, `walk (2)`, `walk7` or `2024-05-01_walk`."""
    short = NUMBERS.sub("", DATE.sub("", HASH.sub("_0", name)))
    return (short if not name.endswith(short) else JOINED_NUMBER.sub("", short)).strip("-_ ") or name


def labels_from(files: Sequence[str], part: str) -> list[str]:
    """Return each file's label, by one of `LABEL_SOURCES`."""
    paths = [Path(os.path.abspath(file)) for file in files]
    if part == "outer-folder":
        return [tidy(path.parent.parent.name) for path in paths]
    if part == "folder":  # a phone's app saves each take in a folder of its own
        folders = [tidy(path.parent.name) for path in paths]
        takes = list(map(without_numbering, folders))
        return takes if len(set(folders)) == len(files) and len(set(takes)) > 1 else folders
    stems = [tidy(path.stem) for path in paths]
    if part == "full-name":  # without the number of the take, if another number is left
        return [re.sub(r"(?<=\d)[-_ .]\d+$", "", stem) for stem in stems]
    if part in ("first-word", "last-word"):
        at = 0 if part == "first-word" else -1
        return [re.split("[-_ ]", without_numbering(stem))[at] for stem in stems]
    stated = {folder: _stated_labels(folder / "info.labels") for folder in {path.parent for path in paths}}
    return [stated[path.parent].get(path.name) or without_numbering(s) for path, s in zip(paths, stems)]


def _stated_labels(index: Path) -> dict[str, str]:
    """Return the labels in the index of an Edge Impulse export, where a sample may have been relabelled."""
    if not index.is_file():
        return {}
    try:
        entries = json.loads(index.read_bytes())["files"]
        return {entry["path"]: str(entry["label"].get("label", "")) for entry in entries}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{index} is not as Edge Impulse writes it. Export it again, or remove it."
        ) from None


def label_source(files: Sequence[str], group: object = None) -> str:
    """Return the part of the paths that varies, or the folder if each has names of its own."""
    names = list(map(fold, labels_from(files, "name")))
    folders = labels_from(files, "folder")
    are_numbered = all(map(str.isdigit, names))
    are_takes = are_numbered or len(set(names)) == 1
    if group == "folder":
        return "outer-folder" if are_takes else "name"
    if len(set(folders)) == 1 or all(map(SPLITS.fullmatch, folders)):
        is_one_class = are_numbered and len(set(names)) == len(names) and max(map(len, names)) > 1
        others = {"first-word": "last-word", "last-word": "first-word"}
        return "folder" if is_one_class else others.get(str(group), "name")
    if group == "name" or are_takes or len(set(zip(names, folders))) == len(set(names)):
        return "folder"
    if len(set(map(without_numbering, folders))) == 1:  # day1, day2
        return "name"
    raise InputError(
        f"The files could be labelled by their names ({listed(sorted(set(names)), 3)}) or by their folders "
        f"({listed(sorted(set(folders)), 3)}). Say which with --label-from name or --label-from folder. "
        "If the other tells people or machines apart, give it to --group."
    )


def wins_over_names(sheet: Sheet, at: int, group: object) -> bool:
    """Tell whether a column is the label. It may instead be a reading, a constant, or who made the take."""
    if sheet.file_of is None or len(sheet.files) < 2 or fold(sheet.names[at]) in LABEL_NAMES:
        return True
    is_words = read_numbers(sheet, at).is_wordy
    part = "name" if is_words else label_source(sheet.files, group)
    names = np.unique(labels_from(sheet.files, part), return_inverse=True)[1]
    if not (names.any() and holds_classes(sheet, at)):
        return not names.any()
    codes = sheet.cells[at].spelled()[1]
    pairs = len(np.unique(codes * len(names) + names[sheet.file_of]))
    crosses_names = pairs > max(names.max() + 1, len(np.unique(codes)))
    if crosses_names and (not is_words or np.count_nonzero(np.diff(codes)) < len(sheet.files)):
        raise InputError(
            f"The labels could be in the column {sheet.names[at]!r}, or be the files' names. Say which with "
            f"--target {sheet.names[at]!r} or --label-from name. If the column tells people or machines "
            "apart, name it in --group."
        )
    return bool((codes != codes[0]).any())


def label_cells(sheet: Sheet, labels: Sequence[str]) -> Cells:
    """Return the column that gives each row its file's label."""
    cells = Cells.of(labels, kind="nominal")
    return cells.take(np.zeros(sheet.rows, int) if sheet.file_of is None else sheet.file_of)


def tell_labels(files: Sequence[str], labels: Sequence[str], part: str) -> None:
    by_label: dict[object, tuple[str, list[str]]] = {}
    for file, label in zip(files, labels):
        by_label.setdefault(label_key(label), (label, []))[1].append(plain(os.path.basename(file)))
    lines = [f"\n  {listed([label])}: {listing(names)}" for label, names in by_label.values()]
    log.info("Each file is labelled by its %s:%s", part.replace("-", " "), listing(lines, 40, ""))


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
