"""Refusing options that are misspelt, out of range, or that the chosen learner would ignore."""

from __future__ import annotations

import difflib
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from numbers import Integral, Real
from typing import Any

from treegen.boards.headers import check_hides_no_header
from treegen.data.table import Label, Schema, Table
from treegen.errors import InputError
from treegen.learn.learners import LEARNERS, find_learner, learners_that_heed
from treegen.learn.options import Options
from treegen.model.model import check_name
from treegen.model.tasks import TASKS, task_of
from treegen.signals.features import kinds_named
from treegen.words import either

Spell = Callable[[str], str]  # an option's name as the caller knows it: `--ntree`, `n_estimators`

MAX_TREES = 10_000
LARGEST_TARGET = 3.4e38
_LARGEST = 2**31 - 1
_WHOLE = {
    "seed": (0, 2**32 - 1),
    "flash": (1, _LARGEST),
    "max_cycles": (1, _LARGEST),
    "pick": (1, _LARGEST),
    "ntree": (1, MAX_TREES),
    "mtry": (1, _LARGEST),
    "max_depth": (1, _LARGEST),
    "max_leaves": (2, _LARGEST),
    "min_leaf": (1, _LARGEST),
    "beam": (1, _LARGEST),
}
_POSITIVE = ("time", "learning_rate")
_DETECTORS = {None: "prototypes", "auto": "prototypes", "nearest": "prototypes", "forest": "isolation"}
_SHARES = ("false_alarms", "unknown")
_CHOICES: dict[str, tuple[Any, ...]] = {
    "vote": ("hard", "soft"),
    "prune": (True, False),
    "shorten": (True, False),
}


def choose_learner(
    kind: str | None, given: Mapping[str, Any], task: str | None = None, spell: Spell = str
) -> str:
    """Return the named learner; else the search when there is a budget, and a tree when there is none."""
    is_supervised = task is None or TASKS[task].is_supervised
    if not is_supervised:
        if given.get("unknown") is not None:
            raise InputError(
                f"An anomaly detector has no classes, so {spell('unknown')} means nothing. Drop it."
            )
        kind = _DETECTORS.get(kind, kind)
    elif given.get("false_alarms") is not None:
        raise InputError(f"{spell('false_alarms')} is for anomaly detectors. Add {spell('task')} anomaly.")
    if kind is None:
        return "tree" if given.get("flash") is None and given.get("max_cycles") is None else "auto"
    if find_learner(kind).detects == is_supervised:
        detectors = either(name for name, learner in LEARNERS.items() if learner.detects)
        raise InputError(f"{spell('task')} anomaly and {spell('model')} {detectors} go only with each other.")
    return kind


def check_heeded(kind: str, name: str, spell: Spell) -> None:
    if kind not in (heeding := learners_that_heed(name)):
        raise InputError(
            f"The {kind} learner would ignore {spell(name)}. "
            f"Drop it, or choose {spell('model')} {either(heeding)}."
        )


def check_options(kind: str, given: Mapping[str, Any], spell: Spell = str) -> Options:
    """Options from the values given. None is no value, except that `board=None` lifts the board's limit."""
    known = [field.name for field in fields(Options)]
    values = {}
    for name, value in given.items():
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            hint = f"Did you mean {spell(close[0])}?" if close else f"Choose from {', '.join(known)}."
            raise InputError(f"There is no option {name!r}. {hint}")
        if value is None and name != "board":
            continue
        check_heeded(kind, name, spell)
        values[name] = _checked(name, value, spell(name))
    if "alpha" in values and not str(values.get("reducts")).startswith("partial"):
        raise InputError(
            f"Only partial reducts heed {spell('alpha')}. Drop it, or choose {spell('reducts')} "
            "partial-global or partial-local."
        )
    return Options(**values)


def check_against(schema: Schema, kind: str, given: Mapping[str, Any], spell: Spell = str) -> Options:
    """`check_options`, and then whatever depends on the table."""
    options = check_options(kind, given, spell)
    if not schema.target.is_nominal:
        target = f"The target {schema.target.name!r} holds numbers to estimate, not classes"
        if not find_learner(kind).regresses:
            able = either(name for name, learner in LEARNERS.items() if learner.regresses)
            raise InputError(
                f"{target}, and {kind} learns only classes. Choose {spell('model')} {able}, "
                f"or name the target in {spell('nominal')} if its numbers are classes."
            )
        for name in ("class_weight", "vote", "unknown"):
            if given.get(name) is not None:
                raise InputError(f"{target}, so {spell(name)} would be ignored. Drop it.")
    if options.mtry and options.mtry > len(schema.inputs):
        raise InputError(
            f"{spell('mtry')} is {options.mtry}, but the table has only {len(schema.inputs)} inputs."
        )
    if isinstance(options.class_weight, Mapping):
        weights = {
            find_class(schema, label, spell("class_weight")): w for label, w in options.class_weight.items()
        }
        return replace(options, class_weight=weights)
    return options


def check_target(table: Table) -> None:
    """Refuse a target that the board's floats cannot hold."""
    largest = float(abs(table.y).max(initial=0))
    if largest > LARGEST_TARGET:
        raise InputError(
            f"The target {table.schema.target.name!r} reaches {largest:.3g}, and a board's numbers end at "
            f"{LARGEST_TARGET:.3g}. Give it in larger units."
        )


def check_task(table: Table, task: str | None, normal: Label | None, spell: Spell) -> str:
    """Return the name of the task. A table that was read with no labels is for an anomaly detector."""
    usual = task_of(table.schema).name if table.labelled else "anomaly"
    if task not in (None, usual, "anomaly"):
        raise InputError(f"The table suits {usual}, not {task!r}. Give the task to read_table too.")
    if normal is not None and TASKS[task or usual].is_supervised:
        raise InputError(f"{spell('normal')} is for anomaly detectors. Add {spell('task')} anomaly.")
    if task is None and table.labelled:
        check_classes(table, spell)
    return task or usual


def check_classes(table: Table, spell: Spell) -> None:
    """Refuse a single class, from which a classifier could learn only a constant."""
    if table.schema.classes and len(table) and (table.y == table.y[0]).all():
        raise InputError(
            f"Every row has the class {table.schema.classes[table.y[0]]!r}, so there is nothing to tell it "
            "from. Add rows of another class or, to raise an alarm at anything unlike these, use "
            f"{spell('task')} anomaly."
        )


def parse_size(text: str) -> int:
    """Bytes from `2048`, `2k` or `1.5 KB`."""
    if not (
        found := re.fullmatch(r"(\d{1,12})\s*b?|(\d{1,9}(?:\.\d+)?)\s*([km])(?:i?b)?", text.strip().lower())
    ):
        raise InputError(f"{text!r} is not a size. Give bytes, such as 2048, or kilobytes, such as 2k.")
    return int(found[1]) if found[1] else int(float(found[2]) * (1024 if found[3] == "k" else 1024**2))


def check_whole(spelt: str, value: Any, low: int, high: int) -> int:
    if not (_is_whole(value) and value >= low):
        raise InputError(f"{spelt} must be a whole number of at least {low}, not {value!r}.")
    if value > high:
        raise InputError(f"{spelt} must be at most {high:,}, not {value:,}.")
    return int(value)


def _checked(name: str, value: Any, spelt: str) -> Any:
    def require(holds: bool, what: str) -> None:
        if not holds:
            raise InputError(f"{spelt} must be {what}, not {value!r}.")

    if name == "flash" and isinstance(value, str):
        value = parse_size(value)
    if name in _WHOLE:
        return check_whole(spelt, value, *_WHOLE[name])
    if name in _POSITIVE:
        require(_is_positive(value), "a number above 0")
        return float(value)
    if name in _SHARES:
        require(_is_positive(value) and value <= 0.5, "a share above 0 and up to 0.5, such as 0.02")
        return float(value)
    if name in _CHOICES:
        require(value in _CHOICES[name], either(map(str, _CHOICES[name])))
    elif name == "jobs":
        require(_is_whole(value) and value != 0, "a number of cores, or -1 for all")
    elif name == "features":
        kinds_named(value)
    elif name == "name":
        check_name(value)
        check_hides_no_header(value)
    elif name == "board":
        require(value is None or isinstance(value, str), "a PlatformIO board ID, such as 'uno'")
    elif name == "class_weight" and value != "balanced":
        fine = isinstance(value, Mapping) and all(map(_is_positive, value.values()))
        require(fine, "'balanced', or classes with weights above 0")
    return value


def find_class(schema: Schema, label: Label, option: str) -> Label:
    """The command line knows labels only as text."""
    for known in schema.classes:
        if known == label or str(known) == label:
            return known
    shown = ", ".join(map(repr, schema.classes[:20])) + (", ..." if len(schema.classes) > 20 else "")
    raise InputError(f"{option} names {label!r}, which is no class. The classes are {shown}.")


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _is_positive(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < math.inf
