import numpy as np
import pytest

from treegen import InputError
from treegen.data.read.tables import table_from
from treegen.data.splits.holdout import hold_out


def numbered(y):
    return table_from(np.arange(len(y))[:, None], y)


TABLE = numbered(np.repeat([0, 1, 2, 3], [100, 47, 2, 1]))


@pytest.mark.parametrize("fraction", [0.01, 0.2, 0.5, 0.99])
@pytest.mark.parametrize("seed", range(3))
def test_each_class_gives_its_share_and_keeps_a_row(fraction, seed):
    train, held = hold_out(TABLE, fraction, seed=seed)
    assert sorted([*train.x[:, 0], *held.x[:, 0]]) == list(range(150))
    assert set(train.y) == {0, 1, 2, 3}
    assert np.abs(np.bincount(held.y, minlength=4) - np.bincount(TABLE.y) * fraction).max() <= 1
    assert (np.diff(train.x[:, 0]) > 0).all()


def test_the_seed_alone_decides():
    first, again, other = (hold_out(TABLE, seed=seed)[1].x.tolist() for seed in (1, 1, 2))
    assert first == again != other
    assert len(first) == 30


def test_leave_out_takes_the_last_rows_and_ranges_follow_the_rest():
    train, held = hold_out(numbered(np.arange(150) % 3), leave_out=10)
    assert held.x[:, 0].tolist() == list(range(140, 150))
    assert (train.schema.inputs[0].high, held.schema) == (139, train.schema)
    assert len(hold_out(TABLE, 0)[1]) == len(hold_out(TABLE, leave_out=0)[1]) == 0


def test_regression_is_held_out_across_its_range():
    held = hold_out(numbered(np.arange(100) + 0.5))[1]
    assert np.diff(held.y).tolist() == [5] * 19


@pytest.mark.parametrize("options", [{"fraction": 1}, {"fraction": np.nan}, {"leave_out": 150}, {"seed": -1}])
def test_impossible_requests(options):
    with pytest.raises(InputError, match="--"):
        hold_out(TABLE, **options)
