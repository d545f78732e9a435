"""Adding up the leaves in C, and which way suits a layout."""

from __future__ import annotations

from collections.abc import Sequence

from treegen.codegen.backends.c.tally.base import OneTotal, Tally, WrittenScores
from treegen.codegen.backends.c.tally.totals import Leader, Totals
from treegen.codegen.backends.c.tally.votes import PackedVotes
from treegen.codegen.packing.layout import Layout

FEW_SCORES = 48  # up to this many, the scores of a lone tree are written out in its leaves


def tally_for(layout: Layout, name: str = "", classes: Sequence[str] = ()) -> Tally:
    """The names are needed only to write statements."""
    program = layout.program
    if program.result == "leaf":
        return Tally(layout, name, classes)
    if program.result in ("sign", "total"):
        return OneTotal(layout, name, classes)
    amounts = len(program.start) + sum(len(gain) for gains in program.gains for gain in gains)
    is_small = len(program.trees) <= 1 and not layout.has_table and amounts <= FEW_SCORES
    if program.result == "scores" and is_small:
        return WrittenScores(layout, name, classes)
    for votes in (Leader(layout, name, classes), PackedVotes(layout, name, classes)):
        if votes.suits():
            return votes
    return Totals(layout, name, classes)
