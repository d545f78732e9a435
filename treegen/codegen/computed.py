"""Derived inputs that are computed once, before the trees run. To the trees they are further inputs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treegen.boards import Board
from treegen.boards.code_sizes import bytes_on
from treegen.codegen.names import c_names
from treegen.codegen.render import render
from treegen.data.table import Column
from treegen.model.conditions import feature_name
from treegen.model.model import Model
from treegen.model.row_input import RowInput
from treegen.model.sums import WeightedSum
from treegen.model.tree import LEAF

# These bound the code of header/derived/computed.h.j2.
FRAME_BYTES = 130
FRAME_CYCLES = 100
FRAME_STACK = 32
CALL_BYTES = 32
CALL_CYCLES = 30
COPY_CYCLES = 12  # for each byte of the row
FLOAT_BYTES = 110
FLOAT_CYCLES = 220


def computed_places(model: Model) -> list[int]:
    """Where the derived inputs that are not sums stand in `model.derived`."""
    return [at for at, derived in enumerate(model.derived) if not isinstance(derived, WeightedSum)]


def as_trees_see(model: Model) -> Model:
    """The model with its computed inputs as plain ones after the rest, so that only sums stay derived."""
    if not (computed := computed_places(model)):
        return model
    width = len(model.schema.inputs)
    sums = [at for at in range(len(model.derived)) if at not in computed]
    numbers = np.r_[np.arange(width), width + np.argsort([*computed, *sums]), LEAF].astype("i4")
    columns = tuple(Column(feature_name(model, width + at), whole=True) for at in computed)
    return replace(
        model,
        schema=replace(model.schema, inputs=model.schema.inputs + columns),
        derived=tuple(model.derived[at] for at in sums),
        trees=tuple(replace(tree, feature=numbers[tree.feature]) for tree in model.trees),
        rules=(),
    )


@dataclass(frozen=True, eq=False)
class Computed:
    """The code that widens a row, and what it adds to the cost of a prediction."""

    model: Model
    board: Board

    @property
    def inputs(self) -> list[RowInput]:
        return [self.model.derived[at] for at in computed_places(self.model)]

    @cached_property
    def tested(self) -> list[RowInput]:
        """Those that a prediction needs. Any other is there for the header's other functions."""
        width = len(self.model.schema.inputs)
        features = {int(feature) for tree in self.model.trees for feature in np.unique(tree.feature)}
        return [self.model.derived[at] for at in computed_places(self.model) if width + at in features]

    @property
    def _row_bytes(self) -> int:
        return (len(self.model.schema.inputs) + len(self.inputs)) * self.model.input_type.size

    @property
    def parts(self) -> dict[str, int]:
        """An AVR's bytes for the code around the derived inputs' own."""
        parts = {"widened row": FRAME_BYTES, "widened row's calls": CALL_BYTES * len(self.tested)}
        return parts | ({"widened row of floats": FLOAT_BYTES} if self.model.input_type.is_float else {})

    @property
    def flash(self) -> int:
        kind = self.model.input_type
        shared = {derived.kind: derived.shared_flash(self.board, kind) for derived in self.tested}
        own = sum(derived.price(self.board, kind).flash for derived in self.tested)
        return bytes_on(self.board.core, self.parts) + sum(shared.values()) + own

    @property
    def cycles(self) -> int:
        """The bound is an AVR's, which holds on wider cores too."""
        kind = self.model.input_type
        each = CALL_CYCLES + (FLOAT_CYCLES if kind.is_float else 0)
        own = sum(each + derived.price(self.board, kind).cycles for derived in self.tested)
        return FRAME_CYCLES + COPY_CYCLES * self._row_bytes + own

    def stack(self, of_trees: int) -> int:
        deepest = max(derived.price(self.board, self.model.input_type).ram for derived in self.inputs)
        return FRAME_STACK + self._row_bytes + max(of_trees, deepest)

    def around(self, trees: str) -> str:
        """The C of the trees, with its public functions renamed and called on the widened row."""
        model = self.model
        name = model.name
        width = len(model.schema.inputs)
        pieces: list[str] = []
        rows = []
        constants = c_names(as_trees_see(model)).inputs[width:]
        for at, (derived, constant) in enumerate(zip(self.inputs, constants)):
            function = f"{name}_derived_{at}_"
            pieces += derived.c_code(name, function, model.schema.inputs, model.input_type, render)
            is_tested = derived in self.tested
            rows.append(
                {"constant": constant, "place": width + at, "function": function, "is_tested": is_tested}
            )
        for public in ("predict", "scores"):
            trees = trees.replace(f" {name}_{public}(", f" {name}_widened_{public}_(")
        return render(
            "header/derived/computed.h.j2",
            name=name,
            pieces=list(dict.fromkeys(pieces)),
            rows=rows,
            width=width + len(rows),
            is_float=model.input_type.is_float,
            has_scores=f"{name}_widened_scores_(" in trees,
            trees=trees,
        )


def plan_computed(model: Model, board: Board) -> Computed | None:
    return Computed(model, board) if computed_places(model) else None
