"""Fit the size of the C around the trees on 32-bit cores, and say how close the estimates are.

    python -m benchmarks.part_shares [--write] [--cache FOLDER]

That C is a window's features, a trigger, smoothing and prototypes. The method is that of `c_prices.py`, on
random models. The report is for shares fitted without the tenth of the models in question.
"""

import argparse
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.c_prices import BOARD_FOR, Case, Prior, linked_size, report, write_fitted
from tests.codegen.test_stages import with_smoothing, with_trigger
from tests.made_samples import STYLES, random_window_model
from tests.random_prototypes import random_prototype_model
from treegen.boards import BOARDS
from treegen.boards.code_sizes import PART_SHARES, UNSEEN_SHARE
from treegen.codegen.backends.c.back_end import PortableCode
from treegen.codegen.fit import Planner
from treegen.codegen.header.assemble import render_header
from treegen.codegen.push import prices
from treegen.data.input_types import INPUT_TYPES
from treegen.learn.prototypes.clusters import as_bytes
from treegen.model.prototypes import packing
from treegen.model.prototypes.centres import Prototypes
from treegen.model.prototypes.metric import Metric
from treegen.model.tree import LEAF

FOLDS = 10
PRIOR = Prior(usual=0.5, weight=0.06, unseen=UNSEEN_SHARE)  # parts that often come together share fairly
STUBS = {
    "predict": "static inline m_answer_t m_predict(const m_input_t *x) { m_answer_t answer; "
    '__asm__ volatile("" : "=r"(answer) : "r"(x) : "memory"); return answer; }',
    "scores": "static inline void m_scores(const m_input_t *x, int32_t *scores) {}",
}


def thinned(model, rng):
    """The model with only some of the parts that prototypes can have."""
    (derived,) = model.derived
    full = derived.prototypes
    axes = tuple(axis for axis in full.metric.axes if rng.random() < 0.6) or full.metric.axes[:1]
    mixes = tuple(mix[: len(axes)] for mix in full.metric.mixes if rng.random() < 0.3)
    metric = Metric(axes, mixes, full.metric.only_mixes and bool(mixes))
    centres = as_bytes(rng.uniform(0, 255, (len(full), metric.size)))
    weights = centres[::-1] if rng.random() < 0.5 else ()
    handicaps = full.handicaps if rng.random() < 0.5 else ()
    prototypes = Prototypes(metric, centres, weights, handicaps, int(rng.choice([0, 3])))
    return replace(model, derived=(replace(derived, prototypes=prototypes),))


def with_few_kinds(model, rng):
    """The window model with its tests moved to a few kinds of feature, as in most models that are learned."""
    kinds = np.array([feature.kind for feature in model.window.inputs])
    kept = np.flatnonzero(np.isin(kinds, rng.choice(np.unique(kinds), rng.integers(1, 5))))
    trees = [
        replace(
            tree, feature=np.where(tree.feature == LEAF, LEAF, kept[tree.feature % len(kept)]).astype("i4")
        )
        for tree in model.trees
    ]
    return replace(model, trees=tuple(trees), derived=())


def random_models():
    rng = np.random.default_rng(0)
    for seed in range(150):
        yield random_window_model(seed, style=STYLES[seed % len(STYLES)])
    for seed in range(12):
        yield with_trigger(seed)[0]
        yield with_smoothing(seed)[0]
    for seed in range(30):
        yield thinned(random_prototype_model(seed, list(INPUT_TYPES)[seed % 5], nearest=seed % 2)[0], rng)
    for seed in range(1000, 1090):
        yield with_few_kinds(random_window_model(seed, style="running" if seed % 3 else "kept"), rng)


def without_trees(code, name, tag):
    return STUBS["scores" if code.structure.program.result == "scores" else "predict"]


def cases_for(at, model, cache):
    """A case for each instruction set. They share the header."""
    roomy = replace(BOARDS["pico"], ram=None)
    planner = Planner(model, roomy)
    parts = Counter(planner.stage.parts if planner.stage else {})
    data = 0
    if planner.push:
        parts.update(prices.parts(planner.push.needs))
        data += prices.table_bytes(planner.push.needs)
    if planner.computed:
        (derived,) = model.derived
        parts.update(planner.computed.parts | packing.code_parts(derived.prototypes, model.input_type))
        data += packing.table_bytes(derived.prototypes, derived.labels)
    with mock.patch.object(PortableCode, "text", without_trees):
        text = render_header(model, roomy, "size").text
    call = "m_push((m_sample_t *)x)" if model.window else "m_predict((m_input_t *)x)"
    if model.schema.smooth and not model.window:
        call = f"m_smooth({call})"
    source = (
        f'{text[text.index("#if defined(TREEGEN") :]}extern "C" int32_t entry(void *x) {{ return {call}; }}\n'
    )
    for board in BOARD_FOR.values():
        yield Case(at % FOLDS, model.kind, parts, data, linked_size(source, BOARDS[board], cache))


def main(write, cache):
    found = [list(cases_for(at, replace(model, name="m"), cache)) for at, model in enumerate(random_models())]
    cases = dict(zip(BOARD_FOR, zip(*found)))
    for name, own in cases.items():
        report(name, own, PRIOR)
    if write:
        write_fitted(PART_SHARES, "part", cases, PRIOR)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.write, arguments.cache or Path(scratch))
