"""treegen's learners as scikit-learn estimators. Each is a list of parameters in front of `train`."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from treegen.boards import DEFAULT_BOARD
from treegen.interop.frames import class_table, coded_rows, value_table
from treegen.learn import train
from treegen.model.tasks import task_of

if TYPE_CHECKING:
    from treegen.data.table import Table
    from treegen.device.project import Project

# scikit-learn's names for treegen's options, where they differ.
OPTIONS = {
    "max_features": "mtry",
    "max_leaf_nodes": "max_leaves",
    "min_samples_leaf": "min_leaf",
    "n_estimators": "ntree",
    "n_jobs": "jobs",
    "random_state": "seed",
}
PARAMETERS = {option: parameter for parameter, option in OPTIONS.items()}


@dataclass(eq=False, repr=False, kw_only=True)
class _Learner(BaseEstimator):
    kind: ClassVar[str]

    board: str | None = None
    flash: int | str | None = None
    max_cycles: int | None = None
    input_type: str | None = None
    n_jobs: int | None = 1
    random_state: Any = 0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _learn(self, table: Table) -> None:
        options = {OPTIONS.get(name, name): value for name, value in self.get_params().items()}
        if not isinstance(self.random_state, Integral):
            options["seed"] = check_random_state(self.random_state).randint(2**31 - 1)
        if self.n_jobs is None:
            options["jobs"] = 1
        self.model_ = train(
            table,
            self.kind,
            0,
            task=task_of(table.schema).name,
            spell=lambda name: PARAMETERS.get(name, name),
            **options,
        )

    def _coded(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return coded_rows(self, self.model_.schema, X)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def export(
        self,
        folder: str | os.PathLike[str],
        name: str = "model",
        board: str | None = None,
        optimize: str | None = None,
        force: bool = False,
    ) -> Project:
        """Write the fitted model's header and sketches, as `treegen generate` does."""
        from treegen.device.project import write_project

        check_is_fitted(self)
        return write_project(replace(self.model_, name=name), folder, board, optimize, force)


class _Classifier(ClassifierMixin, _Learner):
    def fit(self, X: Any, y: Any) -> Any:
        table, self.classes_ = class_table(self, X, y)
        self._learn(table)
        return self

    def predict(self, X: Any) -> np.ndarray:
        x = self._coded(X)
        return self.classes_[self.model_.answers(x)]

    def predict_proba(self, X: Any) -> np.ndarray:
        x = self._coded(X)
        return self.model_.probabilities(x)


class _Regressor(RegressorMixin, _Learner):
    def fit(self, X: Any, y: Any) -> Any:
        self._learn(value_table(self, X, y))
        return self

    def predict(self, X: Any) -> np.ndarray:
        x = self._coded(X)
        return self.model_.labels(self.model_.answers(x))


@dataclass(eq=False, repr=False, kw_only=True)
class _Weighted(_Classifier):
    class_weight: Any = None


@dataclass(eq=False, repr=False, kw_only=True)
class _Grown(_Learner):
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_leaf: int | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class _Tree(_Grown):
    kind = "tree"
    prune: bool = True


@dataclass(eq=False, repr=False)
class _Ensemble(_Grown):
    n_estimators: int | None = None
    max_features: int | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class _Boost(_Ensemble):
    kind = "boost"
    learning_rate: float | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class _Budget(_Learner):
    kind = "auto"
    board: str | None = DEFAULT_BOARD
    n_jobs: int | None = -1
    time: float | None = None
    pick: int | None = None
    scheduler: str | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class TreeClassifier(_Tree, _Weighted):
    """One tree, split by gain ratio and then pruned."""


class TreeRegressor(_Regressor, _Tree):
    """One pruned regression tree."""


@dataclass(eq=False, repr=False, kw_only=True)
class ID3Classifier(_Classifier):
    """Quinlan's ID3, with a branch for each level. Numeric columns are cut by `discretizer`."""

    kind = "id3"
    discretizer: str | None = None
    max_depth: int | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class ForestClassifier(_Ensemble, _Weighted):
    """A random forest: of 100 trees, unless `n_estimators` or a limit on size says otherwise."""

    kind = "forest"
    vote: str = "hard"


class ForestRegressor(_Regressor, _Ensemble):
    """A random forest that averages its trees."""

    kind = "forest"


@dataclass(eq=False, repr=False, kw_only=True)
class BoostClassifier(_Boost, _Weighted):
    """Gradient-boosted trees."""


class BoostRegressor(_Regressor, _Boost):
    """Gradient-boosted regression trees."""


@dataclass(eq=False, repr=False, kw_only=True)
class BudgetClassifier(_Budget, _Weighted):
    """The most accurate model that a search finds within `flash`, by default the board's."""


class BudgetRegressor(_Regressor, _Budget):
    """The closest regressor that a search finds within `flash`, by default the board's."""


@dataclass(eq=False, repr=False, kw_only=True)
class RulesClassifier(_Weighted):
    """Rough-set rules from reducts, which vote."""

    kind = "rules"
    discretizer: str | None = None
    complete: str | None = None
    reducts: str | None = None
    matrix: str = "decision"
    missing: str = "distinct"
    alpha: float | None = None
    shorten: bool = True


@dataclass(eq=False, repr=False, kw_only=True)
class AQ15Classifier(_Classifier):
    """Rules from AQ15's covering search."""

    kind = "aq15"
    complete: str | None = None
    beam: int | None = None
