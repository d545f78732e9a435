from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import treegen
from treegen.errors import InputError
from treegen.interop.importers import convert

FLOAT64_SOURCES = [
    HistGradientBoostingRegressor(max_iter=9),
    make_pipeline(StandardScaler(), RandomForestRegressor(3, random_state=0)),
    make_pipeline(MinMaxScaler(), RandomForestRegressor(3, random_state=0)),
]


def largest_error(model, source, x):
    return np.abs(model.predict(x) - source.predict(x)).max()


@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize("source", FLOAT64_SOURCES)
def test_a_tables_decimals_on_a_threshold(source, dtype):
    rng = np.random.default_rng(0)
    x = (rng.integers(0, 500, (3000, 3)) / 100).astype(dtype).astype("f8")
    source.fit(x[:600], rng.normal(size=600))
    model = treegen.from_sklearn(source)
    assert largest_error(model, source, x) <= model.tolerance


def test_given_rows_settle_values_with_more_digits_than_a_float():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 2)).repeat(3, axis=0)
    source = HistGradientBoostingRegressor(max_iter=9).fit(x, x.sum(axis=1))
    model = treegen.from_sklearn(source, data=x)
    assert (
        largest_error(model, source, x)
        <= model.tolerance
        < largest_error(treegen.from_sklearn(source), source, x)
    )


def test_rows_that_a_float_cannot_tell_apart_are_refused():
    x = np.repeat([1 + 1e-12, 1 + 3e-12], 20)[:, None]
    source = HistGradientBoostingRegressor(max_iter=2).fit(x, np.repeat([0, 1], 20))
    with pytest.raises(InputError, match="more digits of column 'x0'"):
        treegen.from_sklearn(source, data=x[18:22])


def test_labelled_rows_name_the_inputs_and_become_the_holdout():
    frame = pd.DataFrame({"left": [0, 255, 3, 4], "right": [1, np.nan, 2, 9]})
    source = DecisionTreeClassifier().fit(frame.fillna(0).to_numpy(), [7, 3, 3, 7])
    model = treegen.from_sklearn(source, input_type="uint8", data=frame, labels=[7, 3, 5, 7])
    assert [(column.name, column.optional) for column in model.schema.inputs] == [
        ("left", False),
        ("right", True),
    ]
    assert model.holdout.y.tolist() == [1, 0, -1, 1]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"labels": [0]}, "without their rows"),
        ({"data": [[0]], "labels": [0, 1]}, "2 labels for 1 rows"),
        ({"data": [[0]], "labels": ["yes"]}, "None of the data's labels"),
        ({"data": [[300]], "input_type": "uint8"}, "300 does not fit"),
        ({"data": [[255], [np.nan]], "input_type": "uint8"}, "wider"),
        ({"data": pd.DataFrame({"a": [0], "b": [0]})}, "takes 1 unnamed"),
    ],
)
def test_bad_data(options, message):
    with pytest.raises(InputError, match=message):
        treegen.from_sklearn(DecisionTreeClassifier().fit([[0], [1]], [0, 1]), **options)


def test_a_misread_model_is_refused(monkeypatch, examples):
    x, y = examples(classes=None)
    source = HistGradientBoostingRegressor(max_iter=2).fit(x, y)
    exact = convert.on_raw_inputs

    def one_float_low(*arguments):
        return [replace(tree, threshold=np.nextafter(tree.threshold, -np.inf)) for tree in exact(*arguments)]

    monkeypatch.setattr(convert, "on_raw_inputs", one_float_low)
    with pytest.raises(InputError, match="differs from the original"):
        treegen.from_sklearn(source)


def test_treegens_own_estimators(examples):
    x, y = examples(gaps=0.1)
    alone = treegen.ForestClassifier(n_estimators=3).fit(x, y)
    assert treegen.from_sklearn(alone, "m").trees == alone.model_.trees
    scaled = make_pipeline(StandardScaler(), treegen.ForestClassifier(n_estimators=3)).fit(x, y + 5)
    assert (treegen.from_sklearn(scaled).predict(x) == scaled.predict(x)).all()
