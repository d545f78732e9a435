"""The recipes that the search may try, and those that it starts from."""

from __future__ import annotations

from typing import Any

from treegen.learn.search.recipe import Lesson, Recipe
from treegen.learn.search.tuner import Choices
from treegen.model.sums import MAX_TERMS


def choices_for(lesson: Lesson) -> Choices:
    """Each field's values, less those that make no difference on this table."""
    inputs, summable = lesson.inputs, len(lesson.inputs.summable)
    longest = min(
        MAX_TERMS if inputs.input_type.name != "int16" else 8, 2 * summable - 2, max(8, summable - 1)
    )
    choices: dict[str, tuple[Any, ...]] = {
        "terms": tuple(terms for terms in (1, 2, 4, 8, 16) if terms <= max(1, longest)),
        "features": (0.08, 0.2, 0.35),
        "bits": (3, 4, 5, 7, 13),
        "leaves": (0.04, 0.12, 0.25, 0.5, 1.0, 2.0),
        "rate": (0.1, 0.2, 0.35, 0.55, 0.85, 1.3),
        "weight_bits": (0, 2, 3, 4),
        "ridge": (0.3, 2.0, 10.0, 50.0),
        "mtry": (4, 12, 48),
        "jitter": (0.0,) if lesson.neighbours is None else (0.0, 0.4, 0.8),
        "subsets": (False, True) if any(len(c.levels or ()) > 3 for c in inputs.columns) else (False,),
        "polish": (0, 1, 3),
    }
    if lesson.table.schema.is_regression:
        choices["weight_bits"] = (3, 5, 7, 10)
    if all(column.is_nominal for column in inputs.columns):
        choices["bits"] = (5,)
    return choices


def starters_for(lesson: Lesson) -> list[Recipe]:
    """A regression leaf needs finer weights than a vote does."""
    if lesson.table.schema.is_regression:
        return [r._replace(weight_bits=r.weight_bits + 4, rate=r.rate * 0.6, features=0.2) for r in STARTERS]
    return list(STARTERS)


STARTERS = (
    Recipe(),
    Recipe(terms=1, bits=13, ridge=0.3, subsets=True),  # sharp thresholds on a few inputs
    Recipe(terms=4, bits=4, rate=0.85, weight_bits=0, jitter=0.4),  # curved borders
    Recipe(terms=8, bits=4, leaves=0.12, rate=0.35, ridge=10, polish=0),  # flat borders, and noise
    Recipe(terms=1, bits=7, leaves=0.5, rate=0.35, weight_bits=0, ridge=10, mtry=4),  # nearly a forest
    Recipe(features=0.08, bits=4, rate=0.85, mtry=48, polish=3, subsets=True),  # more rows than bytes
    Recipe(terms=8, bits=4, rate=0.85, mtry=4, jitter=0.8, polish=0),  # few rows
    Recipe(terms=16, bits=4, rate=0.85, weight_bits=2, polish=0),  # inputs that move together
)
