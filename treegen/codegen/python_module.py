"""The module that `--format micropython` writes: the model's code, and the functions that users call."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from treegen.boards import Board
from treegen.codegen.backends.micropython.prototypes import alarm_code, as_scorer, prototype_code
from treegen.codegen.backends.micropython.windows import stream_code
from treegen.codegen.computed import computed_places
from treegen.codegen.fit import Plan, Planner
from treegen.codegen.packing.records import BYTES
from treegen.codegen.render import render
from treegen.data.table import Column
from treegen.model.file import fingerprint
from treegen.model.model import Model

BUILT_IN = {"math": ("ldexp",), "struct": ("calcsize", "pack", "unpack", "unpack_from")}
# The Python for each kind of derived input that is computed before the trees run.
COMPUTED: dict[str, Callable[..., str]] = {"distance": prototype_code, "nearest": prototype_code}
ANY_BOARD = Board("micropython", "MicroPython board", None)
# The share of the splits that a balanced layout makes code. A regressor cannot stop early, so it needs more.
CODE_SHARE = {"class": 0.25, "number": 0.55}
MOST_AS_CODE = 1500  # compiling a split takes many times the heap that it keeps


def render_module(model: Model, module: str, optimize: str = "balanced") -> str:
    """Return the text of a module that will be imported as `module`."""
    tag = f"{fingerprint(model):08x}"
    computed = {f"_derived_{at}": model.derived[place] for at, place in enumerate(computed_places(model))}
    code = "".join(COMPUTED[derived.kind](model, derived, function) for function, derived in computed.items())
    alarm = model.alarm
    if trees := as_scorer(model, alarm) if alarm else model:
        code += _plan(trees, optimize).code.text("_answer", tag)
    kind = model.input_type
    inputs = model.schema.inputs
    stream = stream_code(model)
    window = model.window
    if window:
        lines = _column_lines("sample", window.channels, window.sample_type.is_float)
    else:
        lines = _column_lines("x", inputs, kind.is_float)
    render_with = partial(
        render,
        "micropython/module.py.j2",
        name=model.name,
        module=module,
        summary=f'predicts "{model.schema.target.name}" ({model.kind}; {model.size_text}).',
        hash=tag,
        optimize=optimize,
        input_lines=list(lines),
        labels=repr(model.schema.classes) if model.task.answer == "class" else None,
        scale=repr(float(model.scale)),
        whole=render("micropython/whole.py.j2") if "_whole(" in code + stream else "",
        code=code,
        computed=list(computed),
        alarm=alarm_code(alarm) if alarm else None,
        window=window,
        stream=stream,
        inputs=len(inputs),
        is_float=kind.is_float,
        has_gaps=any(column.optional or column.is_nominal for column in inputs),
        missing=kind.missing,
    )
    return render_with(imports=list(_imports(render_with(imports=[]))))


def _imports(text: str) -> Iterator[str]:
    """Yield imports of the built-in functions that the text calls."""
    code = re.sub(r"#.*", "", text)
    for module, names in BUILT_IN.items():
        if called := [name for name in names if re.search(rf"\b{name}\(", code)]:
            yield f"from {module} import {', '.join(called)}"


def _plan(model: Model, optimize: str) -> Plan:
    planner = Planner(model, ANY_BOARD, language="micropython")
    if optimize == "balanced":
        return planner.plan(min(round(CODE_SHARE[model.task.answer] * planner.splits), MOST_AS_CODE), BYTES)
    return planner.plan(0, BYTES) if optimize == "size" else planner.fastest()


def _column_lines(row: str, columns: Sequence[Column], is_float: bool) -> Iterator[str]:
    for at, column in enumerate(columns):
        if column.levels is not None:
            values = ", ".join(f"{code} = {level}" for code, level in enumerate(column.levels))
        else:
            values = "a number" if is_float else "a whole number"
            if column.low is not None and column.high is not None:
                values += f", {column.low:.10g} to {column.high:.10g} in training"
        if column.optional:
            values += "; None if missing"
        yield f"{row}[{at}]  {column.name}: {values}"
