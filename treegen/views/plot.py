"""The way in to every view of a model, as a picture or as text."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from treegen.errors import InputError

if TYPE_CHECKING:  # the command line imports this module for --help
    import numpy as np

    from treegen.data.table import Table
    from treegen.model.model import Model
    from treegen.model.tasks.figures import ClassQuality
    from treegen.views.pictures.canvas import Picture
    from treegen.views.prototypes import Shown
    from treegen.views.signals import Signals

VIEWS = ("tree", "rules", "importance", "confusion", "search", "signals", "prototypes")


def plot(
    model: Model,
    path: str | os.PathLike[str] | None = None,
    show: str | None = None,
    *,
    tree: int = 0,
    depth: int | None = None,
    top: int | None = None,
    row: Any = None,
    table: Table | None = None,
) -> Picture:
    """Draw one of VIEWS as a matplotlib figure, and write it if given a .png, .svg or .pdf path.

    A tree is folded at `depth`, with the path of `row` marked. `top` limits the rules or inputs shown.
    The confusion matrix is of `table`, by default the held-out rows. For "signals" that holds samples.
    """
    return Request(
        model, show, tree, depth, top, None if row is None else one_row(model, row), table
    ).picture(path)


@dataclass(frozen=True, eq=False)
class Request:
    """A view of a model. The fields are those of `plot`, with the row coded."""

    model: Model
    show: str | None = None
    tree: int = 0
    depth: int | None = None
    top: int | None = None
    x: np.ndarray | None = None
    table: Table | None = None

    def picture(self, path: str | os.PathLike[str] | None = None) -> Picture:
        from treegen.views.pictures import (
            canvas,
            charts,
            prototype_picture,
            search_picture,
            signal_picture,
            tree_picture,
        )

        draw = {
            "tree": lambda: tree_picture.draw_tree(self.model, self.tree, self.depth, self.x),
            "rules": lambda: charts.draw_rules(self.model, self.top),
            "importance": lambda: charts.draw_importance(self.model, self.top),
            "confusion": lambda: charts.draw_confusion(self.model, self._quality()),
            "search": lambda: search_picture.draw_search(self.model),
            "prototypes": lambda: prototype_picture.draw_prototypes(self._prototypes(), self.top, self.x),
            "signals": lambda: signal_picture.draw_signals(self._signals()),
        }[self._view()]
        with canvas.house_style():
            picture = draw()
        if path is not None:
            picture.save(path)
        return picture

    def text(self) -> str:
        from treegen.views.signals import signals_text
        from treegen.views.text import trees as text
        from treegen.views.text.prototypes import prototypes_text

        return {
            "tree": lambda: text.tree_text(self.model, self.tree, self.depth, self.x),
            "rules": lambda: text.rules_text(self.model, self.top),
            "importance": lambda: text.importance_text(self.model, self.top),
            "confusion": lambda: text.confusion_text(self.model, self._quality()),
            "search": lambda: text.search_text(self.model),
            "prototypes": lambda: prototypes_text(self._prototypes(), self.top),
            "signals": lambda: signals_text(self._signals()),
        }[self._view()]()

    def _view(self) -> str:
        model = self.model
        usual = "prototypes" if model.is_prototypes else "tree" if model.trees else "importance"
        show = self.show or ("rules" if model.rules else usual)
        if show not in VIEWS:
            raise InputError(f"There is no view {show!r}. Choose from {', '.join(VIEWS)}.")
        if show == "rules" and not model.rules:
            raise InputError("This model has no rules. Show its tree, or train with --model rules.")
        if show == "tree" and model.rules:
            raise InputError("This model is a rule set, so it has no tree to show. Show its rules.")
        if show == "search" and not model.search:
            raise InputError("This model did not come from a search. Train with --flash or --model auto.")
        if show not in ("tree", "prototypes") and self.x is not None:
            raise InputError("Only a tree can show a row's path. `treegen explain` takes any model.")
        if self.top is not None and self.top < 1:
            raise InputError(f"top is how many to show, so it must be 1 or more, not {self.top}.")
        return show

    def _signals(self) -> Signals:
        from treegen.views.signals import signals_of_model

        return signals_of_model(self.model, self.table, self.top)

    def _prototypes(self) -> Shown:
        from treegen.views.prototypes import Shown

        if not (shown := Shown.of(self.model)):
            raise InputError("This model has no prototypes. Train with --model nearest or --task anomaly.")
        return shown

    def _quality(self) -> ClassQuality:
        from treegen.model.quality import assess
        from treegen.model.tasks.figures import ClassQuality

        if not (table := self.model.holdout if self.table is None else self.table):
            raise InputError("A confusion matrix needs labelled rows, and none were held out. Give --data.")
        if not isinstance(quality := assess(self.model, table), ClassQuality):
            raise InputError("A regression model has no classes, so it has no confusion matrix.")
        return quality


def explain_row(model: Model, row: Any, top: int | None = None) -> str:
    from treegen.views.text.explain import explain

    return explain(model, one_row(model, row), top)


def one_row(model: Model, row: Any) -> np.ndarray:
    """A coded row from a list of values, a mapping by name, or a table of one row."""
    names = model.schema.names
    if hasattr(row, "keys") and not hasattr(row, "columns"):  # a dict or a pandas Series
        if unknown := [name for name in dict(row) if name not in [*names, model.schema.target.name]]:
            raise InputError(f"The model has no input {unknown[0]!r}. Its inputs are {names}.")
        row = {name: row.get(name) for name in names}
    x = model.encode(row)
    if len(x) != 1:
        raise InputError(f"Give one row, not {len(x)}.")
    return x[0]
