"""A network as plain sums over named inputs."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from treegen.codegen.names import Names
from treegen.codegen.render import render
from treegen.model.model import Model
from treegen.model.network import BIAS_STEP, Network, Unit


def readable_network(model: Model, network: Network, names: Names) -> str:
    """Return the function that works out the totals. It is called as that of a tree is."""
    values = [f"in{at + 1}" for at in range(len(network.inputs))]
    values += [f"unit{at + 1}" for at in range(network.hidden_count)]
    read = _values_read(network)
    inputs = [
        (values[at], names.inputs[column], exponent, centre)
        for at, (column, exponent, centre) in enumerate(network.inputs)
        if at in read
    ]
    stages = []
    first = len(network.inputs)
    for stage in network.stages:
        hidden = [
            (values[at], _sum_text(unit, values, network.shift))
            for at, unit in enumerate(stage.hidden, first)
            if at in read
        ]
        first += len(stage.hidden)
        places = names.classes or ["0"]
        totals = [
            (place, _sum_text(unit, values, network.shift)) for place, unit in zip(places, stage.totals)
        ]
        stages.append({"hidden": hidden, "totals": totals, "lead": stage.lead})
    return render(
        "header/readable_network.h.j2",
        name=model.name,
        is_float=model.input_type.is_float,
        outputs=network.outputs,
        inputs=inputs,
        stages=stages,
    )


def _values_read(network: Network) -> set[int]:
    """Return the values that the totals depend on. A compiler would warn of any other."""
    read = {source for stage in network.stages for unit in stage.totals for source in unit.sources}
    hidden = [unit for stage in network.stages for unit in stage.hidden]
    for at, unit in reversed(list(enumerate(hidden, len(network.inputs)))):
        if at in read:
            read.update(unit.sources)
    return read


def _sum_text(unit: Unit, values: Sequence[str], shift: int) -> str:
    terms = " + ".join(f"{weight}*{values[source]}" for source, weight in zip(unit.sources, unit.weights))
    text = f"({terms or 0}) >> {shift}"
    if unit.bias:
        text = f"({text}) + {BIAS_STEP * unit.bias}"
    return "\n".join(
        textwrap.wrap(text.replace("+ -", "- "), 70, subsequent_indent="      ", break_on_hyphens=False)
    )
