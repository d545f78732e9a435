"""A network as text: its stages, and the inputs that decided one row."""

from __future__ import annotations

import numpy as np

from treegen.model import predictor
from treegen.model.model import Model
from treegen.model.network import Network, scaled_inputs
from treegen.words import columns, number, plain


def stages_text(model: Model, network: Network) -> str:
    rows = [["stage", "hidden units", "weights", "stops at a lead of"]]
    for at, (stage, weights) in enumerate(zip(network.stages, network.weights_by_stage), 1):
        may_stop = stage.lead and network.outputs > 1
        lead = number(stage.lead * model.scale) if may_stop else ""
        rows.append([str(at), f"{len(stage.hidden):,}", f"{weights:,}", lead])
    return "\n".join(columns(rows, ">>>>", ""))


def input_effects(model: Model, network: Network, x: np.ndarray, top: int) -> list[str]:
    """List the inputs that count most for the coded row `x`, by setting each to its average in turn."""
    others = np.tile(x, (len(network.inputs), 1))
    for row, (column, exponent, centre) in zip(others, network.inputs):
        row[column] = centre / 2.0**exponent
    totals = predictor.totals(model, np.vstack([x, others])) * model.scale
    ranked = np.argsort(-totals[0], kind="stable")
    merit = totals[:, ranked[0]]
    subject = "the answer"
    if len(ranked) > 1:
        merit = merit - totals[:, ranked[1]]
        subject = f"its lead over {plain(model.schema.classes[ranked[1]])}"
    effects = merit[0] - merit[1:]
    rows = []
    for at in np.argsort(-np.abs(effects), kind="stable")[:top]:
        column = model.schema.inputs[network.inputs[at].column]
        value = x[network.inputs[at].column]
        shown = (
            "missing" if np.isnan(value) else column.levels[int(value)] if column.levels else number(value)
        )
        rows.append([f"{plain(column.name)} is {plain(shown)}", f"{effects[at]:+.3g}"])
    by_stage = network.totals_by_stage(scaled_inputs(network.inputs, x[None], model.input_type))
    last = int(network.last_stages(by_stage)[0]) + 1
    return [
        f"The network answered after stage {last} of {len(network.stages)}.",
        f"What each input adds to {subject}, against an average reading:",
        *columns(rows, "<>"),
    ]
