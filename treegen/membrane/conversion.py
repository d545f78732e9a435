"""Reading an ordinary tree off the membranes that a system has grown."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from treegen.membrane.alphabet import Alphabet
from treegen.membrane.rules import CLASS, MISSING, Symbol
from treegen.membrane.system import Configuration, children_of
from treegen.model.tree import Tree, TreeBuilder


def to_tree(
    last: Configuration, cell: str, made_by: Mapping[str, Symbol], alphabet: Alphabet, vote: bool
) -> Tree:
    """Sibling membranes become a chain of tests. A value with no membrane gets its parent's majority."""
    children, builder = children_of(last.parents), TreeBuilder()
    regions = [cell]
    for region in regions:
        regions += children[region]
    counts = {region: np.zeros(len(alphabet.model.schema.classes), int) for region in regions}
    for region in reversed(regions):
        counts[region] += sum(counts[child] for child in children[region])
        for symbol, copies in last.objects.get(region, {}).items():
            if symbol.feature == CLASS:
                counts[region][symbol.code] += copies

    def add(rows: np.ndarray, parent: np.ndarray) -> int:
        scores = rows if rows.any() else parent
        return builder.add(np.arange(len(rows)) == scores.argmax() if vote else scores, rows.sum(), rows)

    nodes = {cell: add(counts[cell], counts[cell])}
    for region in filter(children.get, regions):
        node, rest = nodes[region], counts[region]
        known = [child for child in children[region] if made_by[child].code != MISSING]
        feature = made_by[known[0]].feature
        nominal, optional = alphabet.is_nominal(feature), alphabet.model.schema.inputs[feature].optional
        # The top interval needs no test, unless missing values have to be told from it.
        for place, child in enumerate(known if nominal or optional else known[:-1]):
            code, rest = made_by[child].code, rest - counts[child]
            nodes[child], other = add(counts[child], counts[region]), add(rest, counts[region])
            threshold = 0 if nominal else np.inf if child == known[-1] else alphabet.cuts[feature][code]
            levels = [code] if nominal else None
            builder.split(
                node, feature, nodes[child], other, threshold=threshold, levels=levels, chained=place > 0
            )
            node = other
        nodes.setdefault(children[region][-1], node)
    return builder.build()
