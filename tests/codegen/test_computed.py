"""A new kind of derived input needs only its own class."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pytest

from tests.codegen.campaign import Case, check_on_host
from tests.random_models import random_model, random_rows
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.data.derived import Price
from treegen.model.row_input import RowInput


@dataclass(frozen=True)
class Exceeds(RowInput):
    """It is 100 when an input is over 1, and else 0."""

    kind: ClassVar[str] = "exceeds"
    column: int

    @property
    def sources(self):
        return (self.column,)

    def title(self, inputs):
        return f"{inputs[self.column].name} exceeds 1"

    def values(self, x, input_type):
        return 100 * (x[:, self.column] > 1)

    def c_code(self, name, function, inputs, input_type, render):
        body = f"return x[{self.column}] > 1 ? 100 : 0;"
        return [f"static uint16_t {function}(const {name}_input_t *x) {{ {body} }}"]

    def price(self, board, input_type):
        return Price(flash=200, ram=8, cycles=200)


def with_new_kind(seed, input_type):
    """The new kind takes the place of the first of a random model's sums."""
    model = random_model(seed, f"m{seed}", input_type=input_type, trees=3, leaves=12, width=6, sums=True)
    width = len(model.schema.inputs)
    trees = (replace(t, threshold=np.where(t.feature == width, 99.0, t.threshold)) for t in model.trees)
    derived = (Exceeds(model.sums[0][0].column), *model.derived[1:])
    return replace(model, derived=derived, trees=tuple(trees))


@pytest.mark.parametrize("mode", ["size", "speed", "readable"])
def test_the_board_computes_it_before_the_trees(mode):
    models = [with_new_kind(seed, kind) for seed, kind in ((1, "int16"), (2, "float"), (3, "uint8"))]
    headers = [render_header(model, BOARDS["uno"], mode) for model in models]
    check_on_host([Case(model, header, random_rows(model, 0, 200)) for model, header in zip(models, headers)])
