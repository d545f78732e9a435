"""From a Source and the steps before it to a checked Model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from treegen.data.input_types import InputType
from treegen.data.table import UNNAMED_TARGET, Column, Label, Schema, Table, target_name
from treegen.errors import InputError
from treegen.interop.importers.check import Check
from treegen.interop.importers.given import Given
from treegen.interop.importers.inputs import Inputs
from treegen.interop.importers.markers import with_markers
from treegen.interop.importers.pipeline import Preprocessing, does_nothing
from treegen.interop.importers.precision import check_precision
from treegen.interop.importers.scores import whole_scores
from treegen.interop.importers.source import Source
from treegen.interop.importers.thresholds import on_raw_inputs
from treegen.model.model import Model
from treegen.model.quality import assess
from treegen.model.tasks.figures import ClassQuality


def to_model(
    source: Source,
    steps: Sequence[Any],
    name: str,
    input_type: InputType,
    given: Given | None = None,
    classes: Sequence[Label] | None = None,
) -> Model:
    if not source.trees:
        raise InputError("The model has no trees. Train it for at least one round.")
    steps = [step for step in steps if not does_nothing(step)]
    width, fitted_names = _fitted_columns(source, steps)
    inputs = Inputs(source, Preprocessing(steps, width), input_type)
    names, target = given.names(fitted_names, width) if given else (fitted_names, None)
    names = names or [f"x{at}" for at in range(width)]
    target_column = Column(target_name(target or UNNAMED_TARGET, names), _classes(source, classes))
    schema = Schema(inputs.columns(names), target_column)
    x = holdout = None
    if given:
        schema, x, holdout = given.read(schema, target is not None, input_type)
        inputs.follow(x, given.dtype, given.is_sparse)
    scores = whole_scores(source)
    model = Model(
        name=name,
        kind=f"imported {source.kind}",
        schema=schema,
        input_type=input_type,
        trees=tuple(with_markers(on_raw_inputs(scores.trees, inputs, width), inputs.gaps, input_type)),
        bias=scores.bias,
        scale=scores.scale,
        link=scores.link,
        tolerance=scores.tolerance,
    )

    def transform(rows: Any) -> Any:
        return reduce(lambda x, step: step.transform(x), steps, rows)

    check_precision(model, inputs, x)
    Check(model, inputs, transform, fitted_names).run(x, given and given.as_it_is(fitted_names, width))
    if classes is not None and holdout:
        _check_order(model, holdout)
    if source.finish:
        model = source.finish(model, x)
    return replace(model, holdout=holdout and replace(holdout, schema=model.schema))


def _check_order(model: Model, rows: Table) -> None:
    """Labels in the wrong order would make every sketch act on the wrong class."""
    from scipy.optimize import linear_sum_assignment

    quality = assess(model, rows)
    assert isinstance(quality, ClassQuality)
    answered, true = linear_sum_assignment(quality.confusion.T, maximize=True)
    right = quality.confusion.trace()
    best = quality.confusion[true, answered].sum()
    if best - right >= max(5, (quality.confusion.sum() - right) / 2):
        order = ",".join(str(model.schema.classes[at]) for at in true)
        raise InputError(
            f"The classes are out of order: the model gets {right:,} of {len(rows):,} rows right, and would "
            f"get {best:,} with --classes {order!r}. `fit` numbers labels in sorted order."
        )


def _fitted_columns(source: Source, steps: Sequence[Any]) -> tuple[int, list[str] | None]:
    """Return how many columns the user's table had, and their names if it had any."""
    width = source.width
    names = source.names
    if steps:
        width = getattr(steps[0], "n_features_in_", width)
        names = getattr(steps[0], "feature_names_in_", None)
    return width, None if names is None else list(map(str, names))


def _classes(source: Source, labels: Sequence[Label] | None) -> tuple[Label, ...] | None:
    if labels is None:
        return source.classes
    if source.classes is None:
        raise InputError("This is a regression model, which has no classes to name. Leave them out.")
    if not len(source.classes) == len(labels) == len(set(labels)):
        raise InputError(
            f"The model has {len(source.classes)} classes. Give that many different labels, in the order of "
            f"its class numbers, not {list(labels)}."
        )
    return tuple(labels)
