"""The discretizers and reduct-based selection as scikit-learn transformers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from treegen import rough
from treegen.data.discretize import DEFAULT_METHOD, UNSUPERVISED, apply_cuts, find_cuts
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.interop.frames import class_table, coded_rows, unlabelled_table


@dataclass(eq=False, repr=False)
class Discretizer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Replace each number by the index of its interval, and each level by its code. Gaps stay NaN.

    `cuts_` has each numeric column's cuts, by position: a value `<=` a cut is in the interval below it.
    """

    method: str = DEFAULT_METHOD
    intervals: int = 5
    min_frequency: int = 6
    confidence: float = 0.9
    min_intervals: int = 3

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = self.method not in UNSUPERVISED
        return tags

    def fit(self, X: Any, y: Any = None) -> Discretizer:
        table = unlabelled_table(self, X) if self.method in UNSUPERVISED else class_table(self, X, y)[0]
        self.cuts_ = find_cuts(table, **self.get_params())
        self.schema_ = table.schema
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "cuts_")
        x = coded_rows(self, self.schema_, X)
        return apply_cuts(Table(self.schema_, x, np.zeros(len(x), "i4")), self.cuts_).x


@dataclass(eq=False, repr=False)
class ReductSelector(SelectorMixin, BaseEstimator):
    """Keep the columns of one reduct: a minimal set that tells the classes apart as well as all do.

    `method` is "johnson" (greedy), "shortest" (of all reducts) or "partial" (which may leave a share `alpha`
    of the pairs undiscerned). Numeric columns are compared by interval, as `discretizer` cuts them.
    """

    method: str = "johnson"
    alpha: float = 0.5
    discretizer: str = DEFAULT_METHOD
    matrix: str = "decision"
    missing: str = "distinct"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def fit(self, X: Any, y: Any) -> ReductSelector:
        table, _ = class_table(self, X, y)
        self.reduct_ = self._reduct(apply_cuts(table, find_cuts(table, self.discretizer)))
        self.support_ = np.isin(table.schema.names, list(self.reduct_))
        return self

    def transform(self, X: Any) -> Any:
        """A DataFrame stays one, so that its categories reach the next step."""
        if not isinstance(X, pd.DataFrame):
            return super().transform(X)
        check_is_fitted(self, "support_")
        validate_data(self, X, reset=False, skip_check_array=True)
        return X.loc[:, self.support_]

    def _reduct(self, table: Table) -> tuple[str, ...]:
        if self.method == "johnson":
            return rough.johnson_reduct(table, self.matrix, self.missing)
        if self.method == "partial":
            return rough.partial_reduct(table, self.alpha, self.matrix, self.missing)
        if self.method == "shortest":
            return next(iter(rough.global_reducts(table, self.matrix, self.missing)), ())
        raise InputError(f"There is no method {self.method!r}. Choose johnson, shortest or partial.")

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_
