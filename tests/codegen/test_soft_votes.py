"""Soft votes stored as counts of rows give the scores of the model exactly."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

import treegen
from tests.codegen.campaign import ROOMY, case_for, check_on_avr, check_on_host
from tests.random_models import random_model
from treegen.boards import BOARDS
from treegen.codegen.fit import Planner
from treegen.codegen.ir.soft_votes import MAX_ROWS


def soft_forest(seed, units):
    """Its leaves hold from one row to the most that the format allows."""
    rng = np.random.default_rng(seed)
    model = random_model(seed, f"m{seed}", style="hard", trees=4, leaves=80, width=30, sums=False)
    classes = (3, 8, 9, 26)[seed % 4]
    trees = []
    for tree in model.trees:
        sizes = rng.choice([2, 9, 200, MAX_ROWS // classes], (len(tree), 1))
        counts = rng.integers(sizes, size=(len(tree), classes)) * (rng.random((len(tree), classes)) < 0.5)
        counts[:, seed % classes] += 1
        counts[-1] = 0
        counts[-1, :2] = MAX_ROWS - 1, 1
        rows = counts.sum(axis=1, keepdims=True)
        scores = (counts * units + rows // 2) // rows
        trees.append(replace(tree, scores=scores.astype("i4"), counts=counts.astype("f8")))
    target = replace(model.schema.target, levels=tuple(range(classes)))
    schema = replace(model.schema, target=target)
    return replace(model, schema=schema, trees=tuple(trees), bias=(0,) * classes, scale=1 / (4 * units))


@pytest.mark.parametrize(("mcu", "first"), [("atmega644p", 0), ("atmega2560", 4)])
def test_counts_give_the_exact_scores(mcu, first):
    models = [
        soft_forest(first + at, units) for at, units in enumerate([2**29 - 1, 720720 * 5, 2**28, 10**8])
    ]
    assert all(
        Planner(model, ROOMY[mcu]).smallest().layout.leaves.vectors.form == "counts" for model in models
    )
    cases = [case_for(model, ROOMY[mcu], mode) for model, mode in zip(models, ["size", "budget"] * 2)]
    check_on_avr(cases, mcu)
    check_on_host(cases)


def test_an_imported_forest_is_stored_as_counts_and_takes_under_half_the_flash(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.integers(100, size=(1500, 4))
    y = (x[:, 0] + rng.normal(0, 20, len(x))).clip(0, 99) // 15
    forest = RandomForestClassifier(5, max_leaf_nodes=40, random_state=0).fit(x, y.astype(int))
    treegen.from_sklearn(forest, name="m", input_type="uint8").save(tmp_path / "m.json")
    planner = Planner(treegen.load(tmp_path / "m.json"), BOARDS["uno"])
    assert planner.balanced().layout.leaves.vectors.form == "counts"
    assert 2 * planner.balanced().flash < planner.fastest().flash
