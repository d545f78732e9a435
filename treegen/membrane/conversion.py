"""Reading an ordinary tree off the membranes that a system has grown."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from treegen.learn.trees.many_way import ROOT, ManyWayBuilder
from treegen.membrane.alphabet import Alphabet
from treegen.membrane.rules import CLASS, MISSING, Symbol
from treegen.membrane.system import Configuration, children_of
from treegen.model.tree import Tree


def to_tree(
    last: Configuration, cell: str, made_by: Mapping[str, Symbol], alphabet: Alphabet, vote: bool
) -> Tree:
    """Sibling membranes become a many-way split. A value with no membrane gets its parent's majority."""
    children = children_of(last.parents)
    regions = [cell]
    for region in regions:
        regions += children[region]
    counts = {region: np.zeros(len(alphabet.model.schema.classes), int) for region in regions}
    for region in reversed(regions):
        counts[region] += sum(counts[child] for child in children[region])
        for symbol, copies in last.objects.get(region, {}).items():
            if symbol.feature == CLASS:
                counts[region][symbol.code] += copies

    builder = ManyWayBuilder(counts[cell], vote)
    nodes = {cell: ROOT}
    for region in filter(children.get, regions):
        codes = {child: made_by[child].code for child in children[region]}
        held = {code: counts[child] for child, code in codes.items() if code != MISSING}
        feature = made_by[children[region][0]].feature
        cuts = None if alphabet.is_nominal(feature) else alphabet.cuts[feature]
        optional = alphabet.model.schema.inputs[feature].optional
        branches, end = builder.split(nodes[region], feature, held, cuts, optional)
        nodes.update({child: branches.get(code, end) for child, code in codes.items()})
    return builder.build()
