"""How long a usual prediction takes, closely enough to tell a much faster model from a slower one."""

from __future__ import annotations

import numpy as np

from treegen.model.model import Model
from treegen.model.network import scaled_inputs
from treegen.model.tree import Tree

WEIGHTS_PER_SPLIT = 5  # a packed split takes about as long as this many weights of a network


def usual_time(model: Model, cycles: int | None, x: np.ndarray) -> float:
    """Return the mean cycles on rows like `x`, given the worst case; or without that, a count of steps."""
    if network := model.network:
        steps = len(network.inputs) + np.cumsum(network.weights_by_stage) + 1
        by_stage = network.totals_by_stage(scaled_inputs(network.inputs, x, model.input_type))
        usual = steps[network.last_stages(by_stage)].mean()
        most = steps[-1]
    else:
        usual = WEIGHTS_PER_SPLIT * sum(tree.rows.sum() / max(tree.rows[0], 1) for tree in model.trees) + 1
        most = WEIGHTS_PER_SPLIT * sum(map(_levels, model.trees)) + 1
    return float(usual * (cycles / most if cycles else 1))


def _levels(tree: Tree) -> int:
    levels = np.ones(len(tree), int)
    for node in tree.splits:
        levels[[tree.left[node], tree.right[node]]] = levels[node] + 1
    return int(levels.max())
