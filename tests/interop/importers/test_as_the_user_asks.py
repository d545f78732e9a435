"""Each source is asked here as its user would ask it, with none of treegen's assumptions."""

import struct

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

import treegen
from treegen.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")
SETTINGS = {"objective": "binary:logistic", "eta": 0.9, "max_depth": 4, "nthread": 1}


def test_a_booster_uses_every_tree_and_an_estimator_stops_at_its_best(examples, tmp_path):
    x, y = examples(classes=2)
    estimator = xgboost.XGBClassifier(learning_rate=0.9, early_stopping_rounds=9, n_jobs=1)
    estimator.fit(x[:100], y[:100], eval_set=[(x[100:], y[100:])], verbose=False)
    booster = estimator.get_booster()
    continued = xgboost.train(SETTINGS, xgboost.DMatrix(x, y), 5, xgb_model=booster)
    for source in (estimator, booster, continued):
        theirs = estimator.predict(x) if source is estimator else source.predict(xgboost.DMatrix(x)) > 0.5
        assert (theirs != estimator.predict(x)).any() or source is estimator
        source.save_model(tmp_path / "m.json")
        for model in (treegen.from_sklearn(source), treegen.from_file(tmp_path / "m.json")):
            assert (model.predict(x) == theirs).all()


@pytest.mark.parametrize(("low", "zeros"), [(0, 0.4), (-1, 0.5)])
def test_zeros_of_a_sparse_matrix_are_missing(low, zeros, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(low, 1, (600, 5)) * (rng.random((600, 5)) > zeros)
    matrix = sparse.csr_matrix(x)
    source = xgboost.XGBClassifier(n_estimators=9, max_depth=4, n_jobs=1)
    source.fit(matrix, x[:, 0] + x[:, 1] + rng.normal(0, 0.3, 600) > 0.3)
    assert (source.predict(matrix) != source.predict(x)).any()
    source.save_model(tmp_path / "m.json")
    pd.DataFrame(x).add_prefix("c").to_csv(tmp_path / "x.csv", index=False)
    for model in (
        treegen.from_sklearn(source, data=matrix),
        treegen.from_sklearn(source.get_booster(), data=matrix),
        treegen.from_sklearn(source, missing_value=0),
        treegen.from_file(tmp_path / "m.json", missing_value=0),
    ):
        assert (model.predict(x) == source.predict(matrix)).all()
    assert (treegen.from_sklearn(source, missing_value=np.nan).predict(x) == source.predict(x)).all()
    for data in (None, x, tmp_path / "x.csv"):
        with pytest.raises(InputError, match="sparse matrix"):
            treegen.from_file(tmp_path / "m.json", data=data)


def test_other_libraries_read_a_sparse_zero_as_zero():
    x = sparse.random(300, 4, 0.5, "csr", random_state=0)
    y = x.toarray().sum(axis=1) > 1
    for source in (RandomForestClassifier(3), lightgbm.LGBMClassifier(n_estimators=5, verbose=-1)):
        model = treegen.from_sklearn(source.fit(x, y), data=x)
        assert (model.predict(x.toarray()) == source.predict(x)).all()


def test_a_classifier_with_a_regression_objective_is_refused(examples):
    source = lightgbm.LGBMClassifier(objective="regression", n_estimators=2, verbose=-1)
    with pytest.raises(InputError, match="LGBMClassifier with the objective"):
        treegen.from_sklearn(source.fit(*examples(classes=2)))


def forest():
    return RandomForestClassifier(3, random_state=0)


FLOAT64_SOURCES = [
    lightgbm.LGBMClassifier(n_estimators=5, verbose=-1),
    HistGradientBoostingClassifier(max_iter=5),
    *(make_pipeline(step(), forest()) for step in (StandardScaler, MinMaxScaler, RobustScaler, MaxAbsScaler)),
    make_pipeline(KBinsDiscretizer(9, encode="ordinal", strategy="uniform"), forest()),
]


def places(width):
    rng = np.random.default_rng(0)
    offsets = rng.uniform(-1, 1, (1000, 2))
    return np.round([48.1372, 11.5756] + offsets * width, 7), np.hypot(*offsets.T) < 0.8


@pytest.mark.parametrize("width", [0.0003, 0.02])
@pytest.mark.parametrize("source", FLOAT64_SOURCES)
def test_coordinates_finer_than_a_float_are_refused(source, width):
    x, y = places(width)
    source.fit(x, y)
    for data in (None, x[:20]):
        with pytest.raises(InputError, match=r"more digits of column 'x0'.*int32"):
            treegen.from_sklearn(source, data=data)


@pytest.mark.parametrize("source", FLOAT64_SOURCES)
def test_the_ways_out_are_exact(source):
    x, y = places(0.002)
    for rows, input_type in (
        ((x - [48.137, 11.575]).round(7), None),
        (np.rint(x * 1e7), "int32"),
        (x.round(4), None),
    ):
        model = treegen.from_sklearn(source.fit(rows, y), input_type=input_type)
        assert (model.predict(rows) == source.predict(rows)).all()


@pytest.mark.parametrize("source", [forest(), xgboost.XGBClassifier(n_estimators=5, n_jobs=1)])
def test_a_source_that_rounds_to_float32_itself_is_exact_on_coordinates(source):
    x, y = places(0.0003)
    assert (treegen.from_sklearn(source.fit(x, y)).predict(x) == source.predict(x)).all()


def test_lightgbm_rounding_an_integer_array_is_caught():
    x, y = places(0.0003)
    whole = np.rint(x * 1e7).astype(int)
    source = lightgbm.LGBMClassifier(n_estimators=30, verbose=-1).fit(whole.astype(float), y)
    assert (source.predict(whole) != source.predict(whole.astype(float))).any()
    with pytest.raises(InputError, match="Convert them to float64"):
        treegen.from_sklearn(source, input_type="int32", data=whole)


@pytest.mark.parametrize("start", [b"binf", b""])
def test_an_old_binary_xgboost_file_is_named(start, tmp_path):
    names = b"".join(struct.pack("<Q", len(name)) + name for name in (b"binary:logistic", b"gbtree"))
    (tmp_path / "old.model").write_bytes(start + struct.pack("<fI", 0.5, 4).ljust(136, b"\0") + names)
    with pytest.raises(InputError, match=r"old binary format.*model\.json"):
        treegen.from_file(tmp_path / "old.model")
