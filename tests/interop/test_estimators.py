import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import treegen
from tests.made_tables import machine_frame, wear_frame

FRAME = machine_frame()
X, Y = FRAME.drop(columns="state"), FRAME.state


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        treegen.TreeClassifier(),
        treegen.ID3Classifier(),
        treegen.ForestClassifier(5),
        treegen.BoostClassifier(10),
        treegen.BudgetClassifier(flash=300),
        treegen.RulesClassifier(),
        treegen.AQ15Classifier(),
        treegen.TreeRegressor(),
        treegen.ForestRegressor(5),
        treegen.BoostRegressor(20),
        treegen.BudgetRegressor(flash=200),
        treegen.Discretizer(),
        treegen.Discretizer("equal-width"),
        treegen.ReductSelector(),
    ],
    ids=repr,
)
def test_scikit_learns_own_checks(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize("rows", [X, X.drop(columns="gear"), X.drop(columns="gear").mask(X.heat < 9) / 3])
def test_an_estimator_is_the_model_that_train_gives(rows):
    fitted = treegen.ForestClassifier(5, random_state=3).fit(rows, Y)
    model = treegen.train(treegen.read_table(rows.assign(state=Y)), "forest", 0, ntree=5, seed=3, board=None)
    assert fitted.model_.schema == model.schema
    assert (fitted.predict_proba(rows) == model.predict_proba(rows)).all()
    assert (fitted.predict(rows) == model.predict(rows)).all()


def test_categories_keep_their_order_and_are_matched_by_label():
    ordered = X.assign(gear=pd.Categorical(X.gear, ["off", "low", "high"]))
    tree = treegen.TreeClassifier().fit(ordered, Y)
    assert tree.model_.schema.inputs[2].levels == ("off", "low", "high")
    assert (tree.predict(X.astype({"gear": "category"})) == tree.predict(ordered)).all()
    assert tree.score(X, Y) > 0.9
    assert tree.predict(pd.DataFrame({"heat": [5], "hum": [5], "gear": ["reverse"]})) == ["idle"]


def test_lists_may_mix_numbers_and_words():
    rows = X.to_numpy().tolist()
    tree = treegen.TreeClassifier().fit(rows, Y)
    assert [column.is_nominal for column in tree.model_.schema.inputs] == [False, False, True]
    assert (tree.predict(rows) == treegen.TreeClassifier().fit(X, Y).predict(X)).all()


def test_a_model_of_whole_numbers_still_answers_for_any_number():
    tree = treegen.TreeClassifier().fit([[1], [2], [8], [9]], [3, 3, -1, -1])
    assert list(tree.predict([[2.5], [1e9], [-1e9]])) == [3, -1, 3]
    assert tree.predict_proba([[2.5]]).tolist() == [[0, 1]]


def test_forests_have_a_hundred_trees_until_a_board_limits_them():
    free, sized = (treegen.ForestClassifier(board=board).fit(X, Y).model_ for board in (None, "attiny85"))
    assert len(free.trees) == 100 > len(sized.trees)


def test_errors_use_the_estimators_names(tmp_path):
    with pytest.raises(ValueError, match="n_estimators must be"):
        treegen.ForestClassifier(0).fit(X, Y)
    with pytest.raises(NotFittedError):
        treegen.TreeClassifier().export(tmp_path)


def test_a_grid_search_over_a_pipeline_exports_a_sketch_that_validates(tmp_path):
    noisy = X.assign(constant=1)
    pipeline = make_pipeline(treegen.ReductSelector(), treegen.TreeClassifier())
    search = GridSearchCV(pipeline, {"treeclassifier__max_depth": [1, 4]}, cv=2, error_score="raise").fit(
        noisy, Y
    )
    assert search.best_params_ == {"treeclassifier__max_depth": 4}
    project = search.best_estimator_[-1].export(tmp_path, name="machine")
    assert "constant" not in treegen.load(project.model_path).schema.names
    validation = treegen.validate(tmp_path, data=FRAME)
    assert validation.passed and validation.accuracy == search.score(noisy, Y)


def test_regressors_estimate():
    frame = wear_frame()
    rows = frame.drop(columns="wear")
    for regressor in (treegen.TreeRegressor(), treegen.ForestRegressor(5), treegen.BoostRegressor()):
        assert clone(regressor).fit(rows[:200], frame.wear[:200]).score(rows[200:], frame.wear[200:]) > 0.95


def test_the_discretizer_gives_interval_indexes():
    rows = pd.DataFrame({"v": [1.0, 2, 8, 9], "word": list("baab")})
    cutter = treegen.Discretizer().set_output(transform="pandas").fit(rows, [0, 0, 1, 1])
    new = cutter.transform(pd.DataFrame({"v": [-5, 7.5, np.nan], "word": list("abz")}))
    np.testing.assert_array_equal(new, [[0, 0], [1, 1], [np.nan, np.nan]])
    assert list(new) == ["v", "word"] and list(cutter.cuts_) == [0]


@pytest.mark.parametrize("method", ["johnson", "shortest"])
def test_the_selector_keeps_a_reduct(method):
    rows = pd.DataFrame({"a": list("xxyy"), "same": list("zzzz"), "b": list("pqpq")})
    selector = treegen.ReductSelector(method).fit(rows, [0, 1, 1, 0])
    assert selector.transform(rows).equals(rows[["a", "b"]])
    assert list(selector.get_feature_names_out()) == ["a", "b"]
