from functools import partial

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import treegen
from treegen.errors import InputError

SMALL = {"n_estimators": 6, "max_depth": 4, "n_jobs": 1, "random_state": 0}
LIGHT = SMALL | {"verbose": -1, "min_child_samples": 5, "min_data_per_group": 5}
LightClassifier, LightRegressor = (
    partial(lightgbm.LGBMClassifier, **LIGHT),
    partial(lightgbm.LGBMRegressor, **LIGHT),
)
XClassifier, XRegressor = partial(xgboost.XGBClassifier, **SMALL), partial(xgboost.XGBRegressor, **SMALL)
pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")


@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize(
    "make, classes, options",
    [
        (LightClassifier, 2, {"sigmoid": 0.7}),
        (LightClassifier, 4, {}),
        (LightClassifier, 3, {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}),
        (LightClassifier, 3, {"min_child_samples": 999}),
        (LightRegressor, None, {"boosting_type": "dart", "drop_rate": 0.5}),
        (LightRegressor, None, {"objective": "quantile", "use_missing": False}),
        (XClassifier, 2, {"base_score": 0.2}),
        (XClassifier, 4, {}),
        (XClassifier, 3, {"num_parallel_tree": 2, "subsample": 0.7}),
        (XClassifier, 3, {"tree_method": "exact", "gamma": 3}),
        (XRegressor, None, {"booster": "dart", "rate_drop": 0.5}),
        (XRegressor, None, {"objective": "reg:absoluteerror", "grow_policy": "lossguide"}),
    ],
)
def test_equals_the_source_at_every_leaf_and_threshold(make, classes, options, gaps, examples, agree):
    x, y = examples(len(str(options)), classes, gaps)
    source = make(**options).fit(x, y)
    model = treegen.from_sklearn(source)
    agree(model, source, x)
    assert not any(column.optional for column in model.schema.inputs[2 if gaps else 0 :])


@pytest.mark.parametrize(
    "source, classes",
    [
        (LightClassifier(objective="multiclassova"), 3),
        (XClassifier(objective="multi:softmax"), 3),
        (XClassifier(objective="binary:hinge"), 2),
        (XClassifier(objective="multi:softprob", num_class=3), 3),
        (xgboost.XGBRFClassifier(**SMALL), 3),
        (make_pipeline(StandardScaler(), XClassifier()), 2),
        (make_pipeline(StandardScaler(), LightClassifier()), 2),
    ],
)
def test_other_classifiers(source, classes, examples):
    x, y = examples(classes=classes)
    assert (treegen.from_sklearn(source.fit(x, y)).predict(x) == source.predict(x)).all()


@pytest.mark.parametrize("source", [LightRegressor(zero_as_missing=True), XRegressor(missing=-2)])
def test_a_number_that_marks_a_gap(source, agree):
    x = np.random.default_rng(0).integers(-5, 6, (400, 3)).astype("f8")
    source.fit(x, x.sum(axis=1) + 9 * (x[:, 0] == 0) - 9 * (x[:, 1] == -2))
    agree(treegen.from_sklearn(source), source, x)


def test_early_stopping_drops_the_later_trees(examples, agree):
    x, y = examples(classes=2)
    stop = {"n_estimators": 99, "learning_rate": 0.9, "early_stopping_rounds": 3}
    source = XClassifier(**stop).fit(x[:150], y[:150], eval_set=[(x[150:], y[150:])], verbose=False)
    model = treegen.from_sklearn(source)
    assert len(model.trees) == source.best_iteration + 1 < source.get_booster().num_boosted_rounds()
    agree(model, source, x)


@pytest.mark.parametrize("source", [LightRegressor(), XRegressor(enable_categorical=True)])
def test_pandas_categories(source):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "wind speed": rng.integers(0, 50, 900),
            "site": pd.Categorical(rng.choice([f"s{at}" for at in range(300)], 900)),
            "gear": pd.Categorical(rng.choice([7, 3, 5, None], 900), [7, 3, 5]),
            "unused": pd.Categorical(["same"] * 900),
        }
    )
    y = frame.site.cat.codes % 2 * 50 + frame.gear.cat.codes % 2 * 30 + frame["wind speed"]
    source.fit(frame, y)
    model = treegen.from_sklearn(source, input_type="int16")
    assert np.abs(model.predict(frame) - source.predict(frame)).max() <= model.tolerance
    assert [column.is_nominal for column in model.schema.inputs] == [False, True, True, True]
    with pytest.raises(InputError, match=r"site.*uint8"):
        treegen.from_sklearn(source, input_type="uint8")


def test_category_codes_with_unseen_ones():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.integers(0, 20, 600) * 15.0, rng.integers(0, 6, 600)])
    y = x[:, 0] % 2 * 5 + (x[:, 1] == 1)
    x[:60, 0] = np.nan
    rows = np.array([[first, second] for first in [*range(400), np.nan] for second in (0, 1, 5, 200, np.nan)])
    for source in (
        LightRegressor().fit(x, y, categorical_feature=[0, 1]),
        XRegressor(enable_categorical=True, feature_types=["c", "c"]).fit(x, y),
    ):
        model = treegen.from_sklearn(source)
        assert np.abs(model.predict(rows) - source.predict(rows)).max() <= model.tolerance


def test_lightgbm_keeps_labels(examples):
    x, y = examples()
    source = LightClassifier().fit(x, np.array([3, 7, -1])[y])
    assert treegen.from_sklearn(source).predict(x).tolist() == source.predict(x).tolist()


@pytest.mark.parametrize(
    "source, targets, named",
    [
        (LightRegressor(objective="poisson"), 1, "poisson"),
        (LightRegressor(objective="binary"), 1, "LGBMRegressor with the objective 'binary'"),
        (LightRegressor(reg_sqrt=True), 1, "sqrt"),
        (LightRegressor(linear_tree=True), 1, "linear trees"),
        (XRegressor(objective="reg:gamma"), 1, "reg:gamma"),
        (XRegressor(objective="binary:logistic"), 1, "binary:logistic"),
        (xgboost.XGBRegressor(booster="gblinear", n_jobs=1), 1, "gblinear"),
        (XRegressor(n_estimators=0), 1, "no trees"),
        (XRegressor(), 2, "multi-output"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(source, targets, named, examples):
    x, y = examples()
    source.fit(x, np.squeeze(np.tile((y[:, None] + 1) / 4, targets)))
    with pytest.raises(InputError, match=named):
        treegen.from_sklearn(source)


@pytest.mark.parametrize("make", [LightClassifier, XClassifier])
def test_unfitted(make):
    with pytest.raises(InputError, match="not fitted"):
        treegen.from_sklearn(make())
