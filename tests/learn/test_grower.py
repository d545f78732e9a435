import numpy as np
import pytest

from tests.learn.tables import messy
from treegen import jit
from treegen.data.input_types import INPUT_TYPES
from treegen.data.read.tables import table_from
from treegen.data.table import Column
from treegen.learn.grow.bins import bin_column, bin_table
from treegen.learn.grow.grower import grow, rules_from
from treegen.learn.grow.kernel import ENTROPY, GAIN_RATIO, GINI, MANY_WAY, NEWTON
from treegen.learn.options import Options

FLOAT = INPUT_TYPES["float"]


def grown(table, criterion, **options):
    binned, rules = bin_table(table, FLOAT, 255), rules_from(Options(**options), criterion)
    if criterion == NEWTON:
        return grow(binned, rules, np.c_[table.y, np.ones(len(table))])
    return grow(binned, rules, np.ones(len(table)), table.y, classes=len(table.schema.classes))


@pytest.mark.parametrize("criterion", [GINI, ENTROPY, GAIN_RATIO, MANY_WAY, NEWTON])
def test_plain_python_grows_the_same_tree_as_the_compiled_kernel(criterion, monkeypatch):
    table, trees = messy(120), []
    for is_plain in (False, True):
        monkeypatch.setattr(jit, "_suits_plain_python", lambda steps, is_plain=is_plain: is_plain)
        trees.append(grown(table, criterion, mtry=None if criterion == GAIN_RATIO else 3))
    assert len(trees[0]) > 5
    for name, array in vars(trees[0]).items():
        np.testing.assert_allclose(array, getattr(trees[1], name), atol=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_the_first_split_is_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    x = random.integers(0, [2, 2, 5, 200], (40, 4)).astype(float)
    x[random.random(40) < 0.2, 2] = np.nan
    y = random.integers(0, 3, 40)

    def purity(rows):
        return np.sum(np.bincount(y[rows]) ** 2) / max(1, rows.sum())

    sides = [(c <= t) | (np.isnan(c) & gaps) for c in x.T for t in np.unique(c) for gaps in (False, True)]
    best = max(purity(side) + purity(~side) for side in sides) - purity(y >= 0)
    assert grown(table_from(x, y), GINI, max_depth=1).gain[0] == pytest.approx(best)


def test_limits_on_growth_hold():
    table = messy()
    assert len(grown(table, GINI, max_leaves=6)) == 11
    assert grown(table, GINI, max_depth=2).depth.max() == 2
    assert grown(table, GINI, min_leaf=30).size.min() >= 30


def test_cuts_part_neighbouring_floats_and_infinities():
    one = np.float32(1)
    values = np.array([-np.inf, -3e38, 0, 1e-45, one, np.nextafter(one, 2 * one), 3e38, np.inf], "f4").astype(
        "f8"
    )
    binning = bin_column(Column("x"), values, FLOAT, 255)
    assert binning.encode(values).tolist() == list(range(8))
    assert (binning.cuts == binning.cuts.astype("f4")).all()


def test_a_common_value_leaves_the_bins_to_the_others():
    values = np.r_[np.zeros(9000), np.arange(1, 1001)]
    assert len(bin_column(Column("x"), values, FLOAT, 100)) > 85
