"""Small projects for the device tests, and ways to spoil them."""

from dataclasses import replace

import numpy as np
from click.testing import CliRunner

from tests.random_models import random_model, random_rows
from treegen.cli import main
from treegen.data.table import Table


def labelled_model(seed=1, name="m", rows=60, **shape):
    """A random model whose held-out labels are its own answers, but for the first quarter."""
    shape = {
        "input_type": "int16",
        "style": "hard",
        "trees": 3,
        "leaves": 12,
        "width": 8,
        "sums": False,
    } | shape
    model = random_model(seed, name, **shape)
    x = np.nan_to_num(random_rows(model, seed, rows), posinf=1e30, neginf=-1e30).astype("f8")
    y = model.answers(x)
    if not model.schema.classes:
        return replace(model, holdout=Table(model.schema, x, model.labels(y) + 2.0))
    y[: rows // 4] = (y[: rows // 4] + 1) % len(model.schema.classes)
    return replace(model, holdout=Table(model.schema, x, y.astype("i4")))


def spoil(project, body):
    """Edit the header so that NAME_predict is the C expression `body`, over `x` and the right `answer`."""
    name = project.name
    with project.header.open("a") as header:
        header.write(
            f"static {name}_answer_t spoilt(const {name}_input_t *x) {{\n"
            f"  {name}_answer_t answer = {name}_predict(x);\n  return {body};\n}}\n"
            f"#define {name}_predict spoilt\n"
        )


def treegen(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
