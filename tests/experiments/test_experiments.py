import numpy as np
import pytest

import treegen
from tests.made_tables import machine_frame, wear_frame
from treegen.data.splits.holdout import both_sides
from treegen.data.splits.units import find_units
from treegen.experiments import Result, evaluate
from treegen.experiments.formats import results_csv, results_text
from treegen.experiments.splits import Splits
from treegen.model.quality import assess


@pytest.fixture(scope="module")
def table():
    return treegen.read_table(machine_frame())


def cut(splits, table):
    return [both_sides(table, split) for split in splits.cut("t", find_units(table))]


def test_folds_test_each_row_once_and_share_out_the_classes(table):
    numbered = type(table)(table.schema, np.arange(240.0)[:, None].repeat(3, 1), table.y)
    splits = cut(Splits(7, 2, None, 0), numbered)
    for rows, held in splits:
        assert sorted([*rows.x[:, 0], *held.x[:, 0]]) == list(range(240))
        assert np.abs(np.bincount(held.y) - np.bincount(table.y) / 7).max() < 1
    tested = [held.x[:, 0].tolist() for _, held in splits]
    assert sorted(np.concatenate(tested[:7])) == list(range(240))
    assert not any(fold in tested[7:] for fold in tested[:7])


def test_scores_are_those_of_models_that_never_saw_their_fold(table):
    (result,) = evaluate(table, "id3", folds=3, jobs=1)
    expected = [
        assess(treegen.train(rows, "id3", holdout=0), held).accuracy
        for rows, held in cut(Splits(3, 1, None, 0), table)
    ]
    assert list(result.scores) == expected
    assert (result.mean, result.spread) == pytest.approx((np.mean(expected), np.std(expected, ddof=1)))
    assert result.flash > 0 and result.cycles > 0 and result.fits


def test_cuts_learn_nothing_from_the_test_rows():
    random = np.random.default_rng(0)
    noise = machine_frame(120).assign(heat=random.normal(size=120), state=random.choice(["a", "b"], 120))
    (result,) = evaluate(treegen.read_table(noise), "id3", folds=4, jobs=1)
    assert result.mean < 0.65


def test_learners_tables_and_random_splits(table):
    tables = {"machine": table, "wear": treegen.read_table(wear_frame())}
    results = evaluate(tables, ["tree", "forest"], holdout=0.3, repeats=2, ntree=3, jobs=1)
    assert [(one.table, one.model, one.measure, len(set(one.scores))) for one in results[2:]] == [
        ("wear", "tree", "rmse", 2),
        ("wear", "forest", "rmse", 2),
    ]
    assert results[0].mean > 0.8 and results[2].mean < 3
    assert "Accuracy / RMSE" in results_text(results)


def test_one_failure_keeps_the_other_results(table):
    tree, rules = evaluate(table, ["tree", "rules"], folds=2, flash=100, shorten=False, jobs=1)
    assert tree.mean > 0.8 and tree.flash <= 100
    assert rules.mean is None and "do not fit" in rules.error


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"folds": 1}, "folds must be"),
        ({"folds": 241}, "too few"),
        ({"folds": 3, "holdout": 0.2}, "not both"),
        ({"holdout": 0}, "between 0 and 1"),
        ({"repeats": 0}, "repeats must be"),
        ({"models": ["tree", "id3"], "ntree": 3}, "would ignore ntree"),
        ({"models": []}, "at least one learner"),
    ],
)
def test_bad_designs_are_refused(table, options, words):
    with pytest.raises(treegen.InputError, match=words):
        evaluate(table, **options)


def test_a_table_name_is_not_a_spreadsheet_formula():
    assert results_csv([Result("=1+1", "tree", "accuracy", 0.5)]).splitlines()[1].startswith("'=1+1,tree,")
