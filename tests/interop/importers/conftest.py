import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from treegen.codegen.probes.rows import probe_rows


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On tables this small, the boosters' threads only wait for each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def examples():
    """(x, y) with float32 values of mixed sizes; `classes=None` gives a number to predict."""

    def make(seed=0, classes=3, gaps=0.0, rows=300):
        rng = np.random.default_rng(seed)
        base = rng.normal(size=(rows, 4))
        signal = base @ [1, -1, 0.5, 0] + base[:, 0] * base[:, 2] + rng.normal(0, 0.5, rows)
        x = (base * 10.0 ** rng.integers(-5, 9, 4)).astype("f4").astype("f8")
        x[:, :2][rng.random((rows, 2)) < gaps] = np.nan
        return x, signal * 100 if classes is None else np.argsort(np.argsort(signal)) * classes // rows

    return make


@pytest.fixture
def agree():
    """Assert that a model answers as its source on `x`, on zeros, and at every leaf and threshold."""

    def check(model, source, x, gaps=True):
        zeros = np.outer([0.0, -0.0, 1e-45, -1e-45], np.ones(x.shape[1])).astype("f4")
        x = np.vstack([x, zeros, np.clip(probe_rows(model), -(2.0**80), 2.0**80)]).astype(x.dtype)
        x = x if gaps else x[~np.isnan(x).any(axis=1)]
        if not model.schema.classes:
            assert np.abs(model.predict(x) - source.predict(x)).max() <= model.tolerance
            assert model.tolerance < 1e-4 * np.abs(source.predict(x)).max()
        else:
            assert (model.predict(x) == source.predict(x)).all()
            assert model.predict_proba(x) == pytest.approx(source.predict_proba(x), abs=1e-4)

    return check
