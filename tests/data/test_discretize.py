import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from treegen.data.complete import learn_completion
from treegen.data.discretize import METHODS, apply_cuts, cut_points, find_cuts
from treegen.data.table import Column, Schema, Table
from treegen.errors import InputError


def numeric(x, y):
    x = np.array(x, "f8").reshape(len(y), -1)
    inputs = tuple(Column(f"x{at}") for at in range(x.shape[1]))
    return Table(Schema(inputs, Column("y", (0, 1, 2))), x, np.array(y, "i4"))


def noisy(seed, width=3):
    rng = np.random.default_rng(seed)
    x = rng.integers(12, size=(60, width))
    return numeric(x, np.where(rng.random(60) < 0.15, rng.integers(3, size=60), (x[:, 0] + x[:, -1]) // 8))


def entropy(y):
    return -sum(n / len(y) * math.log2(n / len(y)) for n in Counter(y).values())


def entropy_gain(left, right):
    both = [*left, *right]
    gain = entropy(both) - (len(left) * entropy(left) + len(right) * entropy(right)) / len(both)
    whole, low, high = (len(set(part)) * entropy(part) for part in (both, left, right))
    cost = math.log2(len(both) - 1) + math.log2(3 ** len(set(both)) - 2) - (whole - low - high)
    return round(gain, 9), gain * len(both) > cost


def pairs(left, right):
    count = (left[:, None] != right).sum()
    return count, count > 0


def candidates(x):
    return [(at, (a + b) / 2) for at, column in enumerate(x.T) for a, b in pairwise(np.unique(column))]


def split_by_definition(x, y, score):
    scored = [(score(y[x[:, at] < cut], y[x[:, at] > cut]), at, cut) for at, cut in candidates(x)]
    (_, allowed), at, cut = max(scored, key=lambda entry: entry[0][0], default=((0, False), 0, 0))
    sides = (x[:, at] < cut, x[:, at] > cut)
    return {(at, cut)}.union(*(split_by_definition(x[s], y[s], score) for s in sides)) if allowed else set()


def found(table, method, **settings):
    return {(at, cut) for at, cuts in cut_points(table, method, **settings).items() for cut in cuts}


@pytest.mark.parametrize("seed", range(8))
def test_top_down_methods_equal_their_definitions(seed):
    table, single = noisy(seed), noisy(seed, 1)
    x, y = table.x, table.y
    assert found(table, "entropy-dynamic") == split_by_definition(x, y, entropy_gain)
    assert found(single, "entropy-static") == split_by_definition(single.x, single.y, entropy_gain)
    assert found(table, "discernibility-local") == split_by_definition(x, y, pairs)
    parted = {(at, cut): (x[:, at] < cut)[:, None] != (x[:, at] < cut) for at, cut in candidates(x)}
    left, chosen = y[:, None] != y, set()
    while (left & parted[best := max(parted, key=lambda cut: (left & parted[cut]).sum())]).any():
        left &= ~parted[best]
        chosen.add(best)
    assert found(table, "discernibility-global") == chosen


@pytest.mark.parametrize("seed", range(8))
def test_chimerge_equals_its_definition(seed):
    table = noisy(seed, 1)
    groups = [[value] for value in np.unique(table.x)]

    def chi_square(*sides):
        seen = np.array([np.bincount(table.y[np.isin(table.x[:, 0], side)], minlength=3) for side in sides])
        expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
        return round(((seen - expected)[expected > 0] ** 2 / expected[expected > 0]).sum(), 9)

    while len(groups) > 3 and min(scores := [chi_square(*pair) for pair in pairwise(groups)]) < 4.6051:
        at = np.argmin(scores)
        groups[at : at + 2] = [groups[at] + groups[at + 1]]
    assert found(table, "chimerge") == {(0, (a[-1] + b[0]) / 2) for a, b in pairwise(groups)}


def test_simple_methods():
    table = numeric([0, 1, 2, 3, 4, 5, 6, 20], [0, 1, 0, 0, 1, 1, 0, 0])
    assert cut_points(table, "equal-width", intervals=4)[0].tolist() == [5, 10, 15]
    assert cut_points(table, "equal-frequency", intervals=4)[0].tolist() == [2, 4, 6]
    assert cut_points(table, "1r", min_frequency=2)[0].tolist() == [3.5, 5.5]


def test_a_value_on_a_cut_stays_in_the_interval_above():
    table = numeric([0, 1, 5, 6, 20, np.nan], [0] * 6)
    cuts = find_cuts(table, "equal-width", intervals=4)
    cut = apply_cuts(table, cuts)
    assert cuts[0].tolist() == [3, 10, 15]
    np.testing.assert_equal(cut.x[:, 0], [0, 0, 1, 1, 3, np.nan])
    assert cut.schema.inputs[0].levels == ("(-inf, 3]", "(3, 10]", "(10, 15]", "(15, inf)")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
def test_awkward_columns(method):
    wild = [np.inf, -np.inf, 3e38, -3e38, 1, 1 + 2e-16, 0, np.nan]
    table = numeric(np.column_stack([[np.nan] * 8, [7] * 8, wild]), [0, 1] * 4)
    cuts = find_cuts(table, method)
    assert len(cuts[0]) == len(cuts[1]) == 0
    assert np.isfinite(cuts[2]).all() and (np.diff(cuts[2]) > 0).all()
    assert not any(map(len, find_cuts(table.take(slice(1)), method).values()))


@pytest.mark.parametrize("bad", [{"method": "x"}, {"intervals": 0}, {"confidence": 1}, {"min_frequency": 0}])
def test_bad_settings(bad):
    with pytest.raises(InputError):
        find_cuts(noisy(0), **bad)


def test_completion_uses_training_rows_alone():
    schema = Schema((Column("kind", ("a", "b")), Column("size")), Column("y", (0,)))
    train = Table(schema, np.array([[0, 1], [1, 4], [1, 7], [np.nan, np.nan]]), np.zeros(4, "i4"))
    new = Table(schema, np.array([[0, np.nan], [np.nan, 1], [np.nan, 99]]), np.zeros(3, "i4"))
    assert learn_completion(train).apply(new).x.tolist() == [[0, 4], [1, 1], [1, 99]]
    assert learn_completion(train, "indiscernible").apply(new).x.tolist() == [[0, 1], [0, 1], [1, 99]]
