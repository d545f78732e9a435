"""A decision tree from one constructor call, for columns that are already coded as integers."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from treegen.boards import DEFAULT_BOARD
from treegen.data.input_types import check_fit
from treegen.data.table import UNNAMED_TARGET, Column, Label, Schema, Table, target_name
from treegen.errors import InputError
from treegen.learn import train
from treegen.learn.checks import check_whole
from treegen.model.quality import assess

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from treegen.device.validate.result import Validation


class DecisionTree:
    """Learn an ID3 tree, ready to print, plot, write as a sketch, flash and validate.

    name: letters, digits and underscores; it names the sketch.
    outputs: each example's class, as a position in `output_labels`.
    attributes: one column for each attribute, with each example's level as a position in that
        attribute's list in `attribute_level_labels`.
    attribute_labels: the attributes' names.
    leave_out: how many examples, from the end, are kept aside to judge the tree.
    """

    def __init__(
        self,
        name: str,
        outputs: Sequence[int],
        output_labels: Sequence[Label],
        attributes: Sequence[Sequence[int]],
        attribute_labels: Sequence[str],
        attribute_level_labels: Sequence[Sequence[Label]],
        leave_out: int = 0,
    ) -> None:
        table = _table(outputs, output_labels, attributes, attribute_labels, attribute_level_labels)
        leave_out = check_whole("leave_out", leave_out, 0, len(table) - 1)
        self.model = train(table, "id3", leave_out=leave_out, task="classification", name=name)
        self.folder: Path | None = None  # where the sketch was last written

    def __str__(self) -> str:
        return str(self.model)

    def __repr__(self) -> str:
        return f"<DecisionTree {self.model.name!r}: {self.model.size_text}>"

    @property
    def accuracy(self) -> float | None:
        """The share of the left-out examples that the tree gets right; None when none were left out."""
        quality = self.model.holdout and assess(self.model, self.model.holdout)
        return quality.accuracy if quality else None

    def predict(self, rows: Any) -> np.ndarray:
        """The label for each row of level codes. A code with no label gets the majority, as on the board."""
        return self.model.labels(self.model.answers(self._coded(rows)))

    def _coded(self, rows: Any) -> np.ndarray:
        # Numbers are codes here even where the labels are numbers too, which Model.predict cannot assume.
        width = len(self.model.schema.inputs)
        if not hasattr(rows, "columns"):
            rows = _items("rows", rows)
            rows = [rows] if rows and np.isscalar(rows[0]) else rows
            rows = [_items(f"rows[{at}]", row, width, "attribute") for at, row in enumerate(rows)]
            if not any(isinstance(cell, str) for row in rows for cell in row):
                codes = [_codes(f"rows[{at}]", row) for at, row in enumerate(rows)]
                x = np.array(codes, "f8").reshape(-1, width)
                check_fit(self.model.schema, x, self.model.input_type)
                return x
        return self.model.encode(rows)

    def save(self, path: str | os.PathLike[str]) -> None:
        self.model.save(path)

    def plot(self, path: str | os.PathLike[str] | None = None, **options: Any) -> Figure:
        """Draw the tree: to a PNG, SVG or PDF file if `path` is given."""
        from treegen.views.plot import plot

        return plot(self.model, path, **options)

    def generate(
        self,
        folder: str | os.PathLike[str] | None = None,
        board: str = DEFAULT_BOARD,
        optimize: str | None = None,
        force: bool = False,
    ) -> Path:
        """Write the sketch, by default in NAME_project. `force` overwrites edited files."""
        from treegen.device.project import write_project

        folder = Path(f"{self.model.name}_project" if folder is None else folder)
        write_project(self.model, folder, board, optimize, force)
        self.folder = folder.resolve()
        return folder

    def flash(self, port: str | None = None) -> str | None:
        """Upload the sketch to `port`, or "auto", and return the port. With no port, only build it."""
        from treegen.device.platformio import flash

        return flash(self.folder or self.generate(), port).port

    def validate(self, port: str | None = None) -> Validation:
        """Check that the flashed board on `port`, or else a simulated one, answers as the tree does here."""
        from treegen.device.validate import validate

        return validate(self.folder or self.generate(), port)


def _table(outputs: Any, output_labels: Any, attributes: Any, names: Any, level_labels: Any) -> Table:
    classes = _labels("output_labels", output_labels)
    y = _codes("outputs", _items("outputs", outputs), "output_labels", len(classes))
    if not y:
        raise InputError("outputs is empty. Give the class of each example.")
    names = [str(name) for name in _labels("attribute_labels", names)]
    what = "name in attribute_labels"
    columns = _items("attributes", attributes, len(names), f"{what} (attributes is a list of columns)")
    level_labels = _items("attribute_level_labels", level_labels, len(names), what)
    inputs = []
    x = []
    for at, name in enumerate(names):
        where = f"attributes[{at}]"
        labelled_by = f"attribute_level_labels[{at}]"
        levels = _labels(labelled_by, level_labels[at])
        cells = _items(f"{where} ({name!r})", columns[at], len(y), "example in outputs")
        inputs.append(Column(name, levels))
        x.append(_codes(where, cells, f"{labelled_by} ({name!r})", len(levels)))
    target = Column(target_name(UNNAMED_TARGET, names), classes)
    return Table(Schema(tuple(inputs), target), np.array(x, "f8").T.copy(), np.array(y, "i4"))


def _items(where: str, values: Any, count: int | None = None, each: str = "") -> list[Any]:
    """A list of plain Python values, with `count` items if that is given."""
    if isinstance(values, (str, bytes, set, frozenset, Mapping)) or not np.iterable(values):
        raise InputError(f"{where} must be a list, not {values!r:.60}.")
    if hasattr(values, "columns"):
        values = np.asarray(values).T
    items = [item.item() if isinstance(item, np.generic) else item for item in values]
    if count is not None and len(items) != count:
        raise InputError(f"{where} has {len(items)} items, but needs {count}: one for each {each}.")
    return items


def _labels(where: str, values: Any) -> tuple[Label, ...]:
    labels = _items(where, values)
    if not labels:
        raise InputError(f"{where} is empty. Give at least one label.")
    first: dict[Any, int] = {}
    for at, label in enumerate(labels):
        if not (
            label.strip() if isinstance(label, str) else isinstance(label, Real) and math.isfinite(label)
        ):
            raise InputError(f"{where}[{at}] is {label!r:.60}. A label is a word or a number.")
        if (earlier := min(first.setdefault(label, at), first.setdefault(str(label), at))) != at:
            raise InputError(f"{where}[{at}] repeats {where}[{earlier}], {label!r}. Give each its own label.")
    # One kind throughout, since predictions come back as one array.
    return tuple(map(str, labels) if any(isinstance(label, str) for label in labels) else labels)


def _codes(where: str, cells: list[Any], labelled_by: str = "", labels: int | None = None) -> list[int]:
    for at, cell in enumerate(cells):
        if not (isinstance(cell, Real) and cell % 1 == 0 and not cell < 0):
            raise InputError(
                f"{where}[{at}] is {cell!r:.60}. A code is a label's position: a whole number from 0."
            )
        if labels is not None and not cell < labels:
            raise InputError(
                f"{where}[{at}] is {cell}, but {labelled_by} only covers the codes 0 to {labels - 1}. "
                "Correct the code, or add its label."
            )
    return [int(cell) for cell in cells]
