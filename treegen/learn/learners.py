"""The learners, by the names that `--model` takes. Adding one is one entry here."""

from __future__ import annotations

import pkgutil
from dataclasses import dataclass
from typing import TYPE_CHECKING

from treegen.errors import InputError

if TYPE_CHECKING:
    from treegen.data.table import Table
    from treegen.learn.options import Options
    from treegen.model.model import Model


@dataclass(frozen=True)
class Learner:
    home: str  # "module:function", imported on first use
    options: set[str]  # those that it heeds, of the options that not every learner does
    regresses: bool = False
    detects: bool = False  # it learns anomaly detectors, and nothing else

    def learn(self, table: Table, options: Options) -> Model:
        from treegen.data.input_types import choose_input_type
        from treegen.learn.screening import check_precision, without_spikes

        input_type = choose_input_type(table, options.input_type)
        check_precision(table, input_type)
        if len(table) and not table.schema.classes:
            table = without_spikes(table, input_type)
        learn = pkgutil.resolve_name(f"treegen.{self.home}")
        if options.unknown:
            from treegen.learn.prototypes.unknown import learn_with_unknown

            return learn_with_unknown(learn, table, options)
        return learn(table, options)


_GROWTH = {"class_weight", "max_depth", "max_leaves", "min_leaf"}
_SEARCH = {"class_weight", "time", "pick", "scheduler"}
_REDUCTS = {"reducts", "alpha", "matrix", "missing"}

LEARNERS = {
    "id3": Learner("learn.trees.id3:learn_id3", {"discretizer", "max_depth"}),
    "tree": Learner("learn.trees.tree:learn_tree", {*_GROWTH, "prune"}, regresses=True),
    "forest": Learner("learn.trees.forest:learn_forest", {*_GROWTH, "ntree", "mtry", "vote"}, regresses=True),
    "boost": Learner(
        "learn.boosting.learner:learn_boost", {*_GROWTH, "ntree", "mtry", "learning_rate"}, regresses=True
    ),
    "rules": Learner(
        "rough.rules.learner:learn_rules", {"class_weight", "discretizer", "complete", *_REDUCTS, "shorten"}
    ),
    "aq15": Learner("rough.rules.aq15:learn_aq15", {"complete", "beam"}),
    "nearest": Learner("learn.prototypes.nearest:learn_nearest", {"class_weight"}),
    "prototypes": Learner("learn.prototypes.alarm:learn_alarm", {"false_alarms"}, detects=True),
    "isolation": Learner(
        "learn.prototypes.isolation:learn_isolation", {"false_alarms", "ntree"}, detects=True
    ),
    "auto": Learner("learn.search.learner:learn_auto", _SEARCH, regresses=True),
    "auto-trees": Learner("learn.search.learner:learn_auto_trees", _SEARCH, regresses=True),
}


def find_learner(kind: str) -> Learner:
    if not isinstance(kind, str) or kind not in LEARNERS:
        raise InputError(f"There is no learner {kind!r}. Choose from {', '.join(LEARNERS)}.")
    return LEARNERS[kind]


def learners_that_heed(option: str) -> list[str]:
    return [kind for kind, learner in LEARNERS.items() if option in learner.options] or list(LEARNERS)
