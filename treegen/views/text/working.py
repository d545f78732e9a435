"""The entropy and gains at each split of a tree, written out as in a textbook."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from treegen.data.table import Table
from treegen.errors import InputError
from treegen.learn.trees.gains import Division, WorkedSplit, entropy, gain, worked_splits
from treegen.model.conditions import Condition, answer_text, describe, feature_name
from treegen.model.model import Model
from treegen.views import facts
from treegen.views.outline import Outline
from treegen.words import columns, counted, folded, listing, plain, terminal_width

USUAL_SPLITS = 40
MOST_TERMS = 12  # of a sum that is written out, and branches of a candidate that are listed
WHY_NOT_THE_HIGHEST = "Only id3, on nominal columns, always takes the highest of these gains."


def working_text(model: Model, table: Table, tree: int = 0, top: int | None = None) -> str:
    """Work the first `top` splits of a tree on the rows of `table`."""
    splits = list(islice(splits_of(model, table, tree), (top or USUAL_SPLITS) + 1))
    if not splits:
        return "The tree is a single leaf, so there is no split to work."
    lines = []
    for at, split in enumerate(splits[: top or USUAL_SPLITS], 1):
        lines += [*_split_lines(model, at, split), ""]
    if len(splits) > (top or USUAL_SPLITS):
        lines.append(f"There are more splits. --top {len(model.trees[tree].splits)} shows them all.")
    if (learned := model.trees[tree].rows[0]) and round(learned) != len(table):
        lines.append(
            f"These figures are for the {counted(len(table), 'row')} given, and the tree learned from "
            f"{learned:,.0f}. To learn from every row, train with --holdout 0."
        )
    if any(
        gain(one.counts) > gain(split.chosen.counts) + 5e-4 for split in splits for one in split.candidates
    ):
        lines.append(WHY_NOT_THE_HIGHEST)
    width = terminal_width()
    return "\n".join(part for line in lines for part in folded(line, width, indent=" " * 6)).rstrip()


def splits_of(model: Model, table: Table, tree: int = 0) -> Iterator[WorkedSplit]:
    if model.rules or not model.trees or not model.schema.target.is_nominal:
        raise InputError(
            "Entropy and gain are worked for a tree that predicts classes, and this model has none. "
            "Train with --model id3 or --model tree, on a column of classes."
        )
    return worked_splits(model, table, Outline(model, tree).tree)


def place_text(model: Model, path: Iterable[Condition]) -> str:
    return " and ".join(plain(describe(model, condition)) for condition in path) or "all rows"


def counts_text(model: Model, counts: Sequence[int] | np.ndarray) -> str:
    """Write class counts as `5 no, 9 yes`."""
    return listing([f"{count:,} {name}" for name, count in zip(facts.class_names(model), counts) if count])


def entropy_sum(counts: np.ndarray) -> str:
    """Write `- 5/14 log2 5/14 - 9/14 log2 9/14 = 0.940 bits`."""
    terms = [f"- {count}/{counts.sum()} log2({count}/{counts.sum()})" for count in counts if count]
    return f"{listing(terms, MOST_TERMS, ' ')} = {entropy(counts):.3f} bits"


def gain_sum(counts: np.ndarray) -> str:
    """Write `0.940 - (8/14 x 0.811 + 6/14 x 1.000) = 0.048` for (branches, classes) counts."""
    terms = [f"{part.sum()}/{counts.sum()} × {entropy(part):.3f}" for part in counts if part.any()]
    return f"{entropy(counts.sum(axis=0)):.3f} - ({listing(terms, MOST_TERMS, ' + ')}) = {gain(counts):.3f}"


def _split_lines(model: Model, number: int, split: WorkedSplit) -> list[str]:
    totals = split.chosen.counts.sum(axis=0)
    lines = [
        f"Split {number}: {place_text(model, split.path)}",
        f"  {counted(totals.sum(), 'row')}: {counts_text(model, totals)}",
        f"  entropy = {entropy_sum(totals)}",
    ]
    useful = [one for one in split.candidates if len(one.counts) > 1]
    for candidate in useful:
        lines += _division_lines(model, candidate)
    feature = split.chosen.conditions[0].feature
    name = plain(feature_name(model, feature))
    parts = sorted(part for part in split.chosen.counts.tolist() if any(part))
    if any(one.conditions[0].feature == feature and sorted(one.counts.tolist()) == parts for one in useful):
        return [*lines, "", f"  The tree asks about {name}, which gains {gain(split.chosen.counts):.3f}."]
    return [
        *lines,
        "",
        f"  The tree asks about {name} in this way:",
        *_division_lines(model, split.chosen)[1:],
    ]


def _division_lines(model: Model, division: Division) -> list[str]:
    name = plain(feature_name(model, division.conditions[0].feature))
    rows = [
        [plain(answer_text(model, condition)), counts_text(model, counts), f"entropy {entropy(counts):.3f}"]
        for condition, counts in zip(division.conditions, division.counts)
        if counts.any()
    ]
    lines = ["", f"  {name}", *columns(rows[:MOST_TERMS], "<<<", indent="    ")]
    if len(rows) > MOST_TERMS:
        lines.append(f"    and {counted(len(rows) - MOST_TERMS, 'more branch', 'more branches')}")
    return [*lines, f"    gain = {gain_sum(division.counts)}"]
