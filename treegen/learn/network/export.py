"""From the dense parameters to the network that ships: only the units in use, and the leads that stop it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treegen.learn.network.dense import Layer, Shape
from treegen.model.network import MAX_TOTAL, Network, Scaling, Stage, Unit, leads

EXTRA_ERRORS = 0.07  # stopping early may change this many answers for each one that is wrong anyway
LEAST_CHANGES = 0.0003  # and it may always change this share of all the answers


def sparse_network(
    shape: Shape, whole: np.ndarray, order: np.ndarray, scalings: Sequence[Scaling], shift: int
) -> Network:
    """Return the network with the parameters `whole` and its values in this order. It never stops early."""
    uses = np.zeros(shape.values, int)
    for stage in reversed(shape.stages):
        uses[stage.totals.sources] += np.count_nonzero(stage.totals.weights(whole), axis=0)
        in_use = stage.hidden.weights(whole)[uses[stage.made] > 0]
        uses[stage.hidden.sources] += np.count_nonzero(in_use, axis=0)

    spans = [slice(0, shape.inputs), *(stage.made for stage in shape.stages)]
    groups = [order[span][uses[order[span]] > 0] for span in spans]
    used = np.concatenate(groups)

    def units(layer: Layer, chosen: np.ndarray) -> tuple[Unit, ...]:
        weights = np.zeros((len(chosen), shape.values), "i1")
        weights[:, layer.sources] = layer.weights(whole)[chosen]
        made = []
        for row, bias in zip(weights[:, used], layer.biases(whole)[chosen].tolist()):
            (sources,) = row.nonzero()
            made.append(Unit(tuple(sources.tolist()), tuple(row[sources].tolist()), int(bias)))
        return tuple(made)

    stages = []
    for stage, group in zip(shape.stages, groups[1:]):
        hidden = units(stage.hidden, group - stage.made.start)
        lead = 0 if stage is shape.stages[-1] else MAX_TOTAL
        stages.append(Stage(hidden, units(stage.totals, np.arange(stage.totals.units)), lead))
    return Network(tuple(scalings[at] for at in groups[0]), tuple(stages), shift)


def with_early_stops(network: Network, totals_by_stage: np.ndarray, labels: np.ndarray) -> Network:
    """Give each stage the least lead after which the later stages hardly ever change these rows' answers."""
    answers = totals_by_stage.argmax(axis=2)
    changes = max(LEAST_CHANGES * len(labels), EXTRA_ERRORS * np.sum(answers[-1] != labels))
    stages = list(network.stages)
    for at, totals in enumerate(totals_by_stage[:-1]):
        overturned = np.sort(leads(totals)[answers[at] != answers[-1]])[::-1]
        allowed = int(changes / (len(stages) - 1))
        lead = int(overturned[allowed]) + 1 if allowed < len(overturned) else 1
        stages[at] = stages[at]._replace(lead=min(lead, MAX_TOTAL))
    return replace(network, stages=tuple(stages))
