"""The report's section on entropy and gain. It shows counts and gains, and no value from any row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from treegen.learn.trees.gains import entropy
from treegen.model.conditions import Condition, branches, describe
from treegen.model.model import Model, Working
from treegen.views.text.working import counts_text, entropy_sum, gain_sum, place_text
from treegen.words import plain


def working_values(model: Model, working: Sequence[Working]) -> list[dict[str, Any]]:
    """Describe each worked split of the first tree. Parents come before their children."""
    paths: dict[int, tuple[Condition, ...]] = {0: ()}
    found = []
    for node, by_branch, gains in working:
        ways = branches(model, model.trees[0], node)
        paths.update({child: (*paths[node], condition) for condition, child in ways})
        counts = np.array(by_branch)
        asked = ways[0][0].feature
        found.append(
            {
                "place": place_text(model, paths[node]),
                "rows": counts_text(model, counts.sum(axis=0)),
                "entropy": entropy_sum(counts.sum(axis=0)),
                "gains": [
                    (plain(name), gain, at == asked)
                    for at, (name, gain) in enumerate(zip(model.schema.names, gains))
                    if gain or at == asked or not node
                ],
                "branches": [
                    (plain(describe(model, condition)), counts_text(model, part), float(entropy(part)))
                    for (condition, _), part in zip(ways, counts)
                    if part.any()
                ],
                "gain": gain_sum(counts),
                "highest": max(gains),
            }
        )
    return found
