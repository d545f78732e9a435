"""The recipes that the search may try, and those that it starts from."""

from __future__ import annotations

from typing import Any

from treegen.learn.recipe import Lesson, Recipe
from treegen.learn.tuner import Choices


def choices_for(lesson: Lesson) -> Choices:
    """Each field's values, less those that make no difference on this table."""
    inputs = lesson.inputs
    choices: dict[str, tuple[Any, ...]] = {
        "terms": tuple(
            terms for terms in (1, 2, 4, 8) if terms == 1 or terms <= 2 * len(inputs.summable) - 2
        ),
        "features": (0.05, 0.1, 0.2, 0.4),
        "bits": (3, 4, 5, 7, 10),
        "leaves": (0.04, 0.12, 0.25, 0.5, 1.0, 2.0),
        "reach": (0.25, 0.5, 1.0, 2.0, 4.0),
        "rate": (0.1, 0.2, 0.4, 0.7, 1.0),
        "weight_bits": (0, 2, 3, 4),
        "ridge": (0.3, 2.0, 10.0, 50.0),
        "mtry": (4, 16, 64),
        "jitter": (0.0,) if lesson.neighbours is None else (0.0, 0.35, 0.7, 1.0),
        "subsets": (False, True) if any(len(c.levels or ()) > 3 for c in inputs.columns) else (False,),
        "polish": (0, 1, 3),
    }
    if lesson.table.schema.is_regression:
        choices["weight_bits"] = (3, 4, 6, 8)
    if all(column.is_nominal for column in inputs.columns):
        choices["bits"] = (5,)
    return choices


STARTERS = (
    Recipe(terms=2, polish=1),
    Recipe(terms=1, bits=10, leaves=0.25, reach=1, rate=0.4, weight_bits=4, polish=0, subsets=True),
    Recipe(terms=4, jitter=0.7, leaves=0.25, reach=1, polish=1),
    Recipe(terms=8, leaves=0.12, reach=1, rate=0.4, ridge=10, polish=0),
    Recipe(terms=2, leaves=1, reach=0.5, rate=0.4, weight_bits=0, mtry=16, polish=0),
    Recipe(terms=1, bits=4, polish=3),
)
