import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as pre
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import treegen
from treegen.errors import InputError

STEPS = {
    "standard": lambda: [pre.StandardScaler()],
    "clipped": lambda: [pre.MinMaxScaler((-3, 5), clip=True)],
    "chain": lambda: [
        pre.RobustScaler(),
        "passthrough",
        make_pipeline(pre.MaxAbsScaler(), pre.StandardScaler()),
    ],
    "imputed first": lambda: [SimpleImputer(strategy="median", add_indicator=True), pre.StandardScaler()],
    "imputed last": lambda: [pre.MinMaxScaler(), SimpleImputer()],
    "bins": lambda: [SimpleImputer(), pre.KBinsDiscretizer(9, encode="ordinal", strategy="uniform")],
    "by column": lambda: [
        make_column_transformer(
            (pre.StandardScaler(), [2, 0]), (SimpleImputer(), [0]), remainder="passthrough"
        )
    ],
}


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("steps", STEPS)
def test_steps_fold_exactly(steps, dtype, examples, agree):
    x, y = examples(len(steps), gaps=0.1)
    x = x.astype(dtype)
    for estimator in RandomForestClassifier(3, random_state=0), HistGradientBoostingClassifier(max_iter=3):
        source = make_pipeline(*STEPS[steps](), estimator).fit(x, y)
        agree(treegen.from_sklearn(source, data=x[:1]), source, x)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_every_int16_value(dtype):
    rng = np.random.default_rng(0)
    x = (rng.integers(-9000, 9000, (400, 1)) * 2).astype(dtype)  # so thresholds fall on whole numbers
    source = make_pipeline(pre.StandardScaler(), pre.MinMaxScaler(), DecisionTreeClassifier())
    source.fit(x, rng.integers(0, 5, 400))
    every = np.arange(-(2**15), 2**15, dtype=dtype)[:, None]
    assert (treegen.from_sklearn(source, input_type="int16").predict(every) == source.predict(every)).all()


@pytest.mark.parametrize("input_type", ["int8", "float"])
def test_a_number_that_marks_a_gap(input_type):
    rng = np.random.default_rng(0)
    x = rng.integers(-4, 9, (300, 2))
    steps = SimpleImputer(missing_values=-1, add_indicator=True), pre.StandardScaler()
    source = make_pipeline(*steps, RandomForestClassifier(3, max_depth=6, random_state=0)).fit(
        x, x.sum(axis=1) % 3
    )
    grid = np.mgrid[-6:11, -6:11].reshape(2, -1).T
    assert (treegen.from_sklearn(source, input_type=input_type).predict(grid) == source.predict(grid)).all()


@pytest.mark.filterwarnings("ignore:Skipping features")
def test_named_columns_with_an_empty_one_and_a_category(examples):
    x, y = examples(gaps=0.1)
    frame = pd.DataFrame(x, columns=["temp (C)", "b", "c", "d"]).assign(empty=np.nan)
    frame["kind"] = pd.Categorical(np.array(["p", "q", "r"])[(y + (x[:, 2] > 0)) % 3])
    numbers = make_pipeline(SimpleImputer(), pre.StandardScaler()), ["empty", "b", "temp (C)"]
    columns = make_column_transformer(numbers, ("passthrough", ["kind"])).set_output(transform="pandas")
    source = make_pipeline(columns, HistGradientBoostingClassifier(max_iter=5)).fit(frame, y)
    model = treegen.from_sklearn(source)
    assert model.schema.names == list(frame)
    assert model.used_inputs == [0, 1, 5]
    assert (model.predict(frame) == source.predict(frame)).all()


@pytest.mark.parametrize(
    "step",
    [PCA(2), pre.Normalizer(), pre.PolynomialFeatures(), KNNImputer(), pre.FunctionTransformer(np.abs)],
    ids=lambda step: type(step).__name__,
)
def test_other_steps_are_refused_by_name(step, examples):
    for wrapped in step, make_column_transformer((step, [0, 1])):
        source = make_pipeline(wrapped, DecisionTreeClassifier()).fit(*examples())
        with pytest.raises(InputError, match=f"step {type(step).__name__} "):
            treegen.from_sklearn(source)


def test_an_unfitted_step_is_refused(examples):
    with pytest.raises(InputError, match="StandardScaler is not fitted"):
        treegen.from_sklearn(make_pipeline(pre.StandardScaler(), DecisionTreeClassifier().fit(*examples())))
