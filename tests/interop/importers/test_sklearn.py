import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, tree
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV

import treegen
from treegen.errors import InputError

TAKE_GAPS = [
    tree.DecisionTreeClassifier(max_depth=6),
    tree.DecisionTreeClassifier(min_samples_leaf=4, class_weight={0: 0.37, 1: 1.9}),
    tree.ExtraTreeClassifier(),
    ensemble.RandomForestClassifier(6),
    ensemble.RandomForestClassifier(6, max_depth=4, class_weight="balanced"),
    ensemble.ExtraTreesClassifier(6, max_leaf_nodes=12),
    ensemble.HistGradientBoostingClassifier(max_iter=6),
    tree.DecisionTreeRegressor(max_depth=6),
    ensemble.RandomForestRegressor(6, max_depth=5),
    ensemble.ExtraTreesRegressor(6, max_depth=5),
    ensemble.HistGradientBoostingRegressor(max_iter=6, loss="absolute_error"),
]
REFUSE_GAPS = [
    ensemble.GradientBoostingClassifier(n_estimators=6, subsample=0.8),
    ensemble.GradientBoostingClassifier(n_estimators=6, init="zero"),
    ensemble.AdaBoostClassifier(tree.DecisionTreeClassifier(max_depth=3), n_estimators=8),
    ensemble.GradientBoostingRegressor(n_estimators=6, loss="huber"),
]


def fitted(estimator, x, y):
    return clone(estimator).set_params(random_state=0).fit(x, y)


@pytest.mark.parametrize("seed, classes, gaps", [(0, 2, 0), (1, 4, 0.15)])
@pytest.mark.parametrize("estimator", TAKE_GAPS + REFUSE_GAPS, ids=lambda e: type(e).__name__)
def test_equals_the_source_at_every_leaf_and_threshold(estimator, seed, classes, gaps, examples, agree):
    takes_gaps = estimator in TAKE_GAPS
    x, y = examples(seed, classes if hasattr(estimator, "predict_proba") else None, gaps * takes_gaps)
    source = fitted(estimator, x, y)
    agree(treegen.from_sklearn(source), source, x, gaps=takes_gaps)


def test_exponential_loss_keeps_its_probabilities(examples, agree):
    x, y = examples(classes=2)
    source = ensemble.GradientBoostingClassifier(n_estimators=5, loss="exponential").fit(x, y)
    agree(treegen.from_sklearn(source), source, x, gaps=False)


@pytest.mark.parametrize("input_type, low", [("uint8", 0), ("int8", -128), ("int16", -99), ("int32", 2**30)])
def test_whole_numbers_either_side_of_a_half(input_type, low):
    # Past 2**24 scikit-learn rounds the inputs themselves.
    x = np.arange(low, low + 256)[:, None]
    source = tree.DecisionTreeClassifier().fit(x, np.arange(256) // 3 % 5)
    assert (treegen.from_sklearn(source, input_type=input_type).predict(x) == source.predict(x)).all()


def test_hard_votes_count_each_trees_class(examples):
    x, y = examples()
    source = ensemble.RandomForestClassifier(4, max_depth=2, random_state=0).fit(x, y)
    votes = np.array([member.predict(x) for member in source.estimators_], int).T
    majority = np.array([np.bincount(row).argmax() for row in votes])
    model = treegen.from_sklearn(source, vote="hard")
    assert (model.predict(x) == majority).all()
    assert (majority != source.predict(x)).any()
    assert max(member.scores.max() for member in model.trees) == 1


def test_pure_leaves_are_plain_votes_past_255_trees(examples):
    x, y = examples(rows=30)
    source = ensemble.ExtraTreesClassifier(260, random_state=0).fit(x, y)
    model = treegen.from_sklearn(source)
    assert (max(member.scores.max() for member in model.trees), model.tolerance) == (1, 0)
    assert (model.predict(x) == source.predict(x)).all()


def test_tied_leaves_and_large_counts():
    x, y = np.repeat([0, 0, 1, 1], [40_000, 40_000, 40_000, 40_001])[:, None], np.zeros(160_001)
    y[40_000:80_000] = y[120_000:] = 1
    model = treegen.from_sklearn(tree.DecisionTreeClassifier().fit(x, y))
    assert model.predict([[0], [1]]).tolist() == [0, 1]


def test_a_hairs_lead_in_a_lone_tree_wins():
    source = tree.DecisionTreeClassifier().fit([[0], [0]], ["a", "b"], sample_weight=[1, 1 + 1e-12])
    assert treegen.from_sklearn(source).predict([[0]]).tolist() == ["b"]


@pytest.mark.parametrize(
    "source, answer",
    [
        (ensemble.GradientBoostingClassifier(n_estimators=2), 1),
        (ensemble.HistGradientBoostingClassifier(max_iter=2), 0),
    ],
)
def test_a_margin_of_zero_goes_the_sources_way(source, answer):
    source.fit(np.zeros((4, 1)), [0, 1, 0, 1])
    assert treegen.from_sklearn(source).predict([[0]]) == source.predict([[0]]) == answer


def test_near_ties_in_the_data_are_reported(caplog):
    # 0.3 + 0.2 + 0.1 + 0.9 and 0.7 + 0.8 + 0.9 + 0.1 are ties that float64 rounding can break either way.
    x, rng = np.zeros((10, 1)), np.random.default_rng(0)
    source = ensemble.RandomForestClassifier(4).fit(x, [0, 1] * 5)
    while source.predict(x[:1]) == 0 or np.ptp(source.predict_proba(x[:1])) > 1e-15:
        for member, ones in zip(source.estimators_, rng.multinomial(16, [0.25] * 4) + 1):
            member.tree_.value[0, 0] = [(10 - ones) / 10, ones / 10]
    model = treegen.from_sklearn(source, data=x[:2])
    assert model.predict(x[:1]) == 0
    assert 0 < model.tolerance < 1e-14
    assert "Rows: 1, 2." in caplog.text


@pytest.mark.parametrize("labels", [[3, 7, -1], ["on", "off", "*/"], [2.0, 1.0, 0.0], [True, False, True]])
def test_labels_keep_their_types_through_a_file(labels, examples, tmp_path):
    x, y = examples()
    source = tree.DecisionTreeClassifier(max_depth=4).fit(x, np.array(labels)[y])
    treegen.from_sklearn(source).save(tmp_path / "m.json")
    model = treegen.load(tmp_path / "m.json")
    assert model.predict(x).tolist() == source.predict(x).tolist()
    assert {type(label) for label in model.schema.classes} == {type(labels[0])}


def test_a_very_deep_tree():
    x = np.arange(1500)[:, None]
    source = tree.DecisionTreeClassifier().fit(x, np.arange(1500) % 2)
    assert source.get_depth() > 1000
    assert (treegen.from_sklearn(source).predict(x) == source.predict(x)).all()


@pytest.mark.parametrize(
    "estimator", [ensemble.RandomForestClassifier(3), ensemble.HistGradientBoostingClassifier(max_iter=5)]
)
def test_only_columns_that_had_gaps_give_up_a_value(estimator, tmp_path):
    x = np.random.default_rng(0).integers(0, 255, (300, 2)).astype(float)
    y = x.sum(axis=1) > 300
    x[:40, 0], y[:40] = np.nan, True
    source = fitted(estimator, x, y)
    treegen.from_sklearn(source, input_type="uint8").save(tmp_path / "m.json")
    model = treegen.load(tmp_path / "m.json")
    assert [column.optional for column in model.schema.inputs] == [True, False]
    assert (model.predict(x) == source.predict(x)).all()


def test_histogram_categories_past_31_and_unseen_ones():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.integers(0, 9, 900), "code": rng.integers(0, 40, 900) * 9})
    frame["kind"] = pd.Categorical(rng.choice(["oak", "elm", "ash", None], 900))
    y = (frame.code % 2) ^ (frame.kind == "oak") ^ (frame["size"] > 6)
    source = ensemble.HistGradientBoostingClassifier(max_iter=9, categorical_features=["code", "kind"]).fit(
        frame, y
    )
    model = treegen.from_sklearn(source, input_type="int16")
    rows = pd.concat([frame, frame.assign(code=frame.code + 1), frame.assign(kind="fir", code=9999)])
    assert (model.predict(rows) == source.predict(rows)).all()
    assert model.schema.inputs[1].levels[351] == 351
    assert model.schema.inputs[2].levels == ("ash", "elm", "oak")


def test_a_search_gives_its_best_model(examples):
    x, y = examples()
    search = GridSearchCV(tree.DecisionTreeClassifier(), {"max_depth": [1, 3]}, cv=2).fit(x, y)
    assert (treegen.from_sklearn(search).predict(x) == search.predict(x)).all()


@pytest.mark.parametrize(
    "estimator, named",
    [
        (LogisticRegression(), "LogisticRegression"),
        (ensemble.AdaBoostRegressor(n_estimators=2), "AdaBoostRegressor"),
        (ensemble.AdaBoostClassifier(LogisticRegression(), n_estimators=2), "AdaBoost of LogisticRegression"),
        (
            ensemble.GradientBoostingRegressor(n_estimators=2, init=LinearRegression()),
            "init=LinearRegression",
        ),
        (ensemble.HistGradientBoostingRegressor(max_iter=2, loss="poisson"), "poisson"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(estimator, named):
    with pytest.raises(InputError, match=named):
        treegen.from_sklearn(estimator.fit([[0], [1], [2], [3]], [0, 0, 1, 1]))


@pytest.mark.parametrize(
    "estimator, options, message",
    [
        (ensemble.RandomForestClassifier(), {}, "not fitted"),
        (GridSearchCV(tree.DecisionTreeClassifier(), {}), {}, "not fitted"),
        ("model.pkl", {}, "cannot import a str"),
        (tree.DecisionTreeClassifier().fit([[0], [1]], [[0, 1], [1, 0]]), {}, "multi-output"),
        (tree.DecisionTreeClassifier().fit([[0]], [0]), {"vote": "loud"}, "soft"),
        (tree.DecisionTreeClassifier().fit([[0]], [0]), {"input_type": "double"}, "no input type"),
        (tree.DecisionTreeClassifier().fit([[0]], [0]), {"name": "2x"}, "cannot name"),
    ],
)
def test_bad_arguments(estimator, options, message):
    with pytest.raises(InputError, match=message):
        treegen.from_sklearn(estimator, **options)
