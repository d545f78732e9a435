"""A model: score trees over a schema, with what is needed to ship and check them."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from treegen.boards import headers
from treegen.data.input_types import check_fit
from treegen.data.table import Table
from treegen.errors import InputError
from treegen.model import predictor, services
from treegen.model.conditions import spare_leaves
from treegen.model.prototypes.distance import OnPrototypes
from treegen.model.prototypes.relearning import Normal
from treegen.model.rules import Rule
from treegen.model.score_trees import ScoreTrees
from treegen.model.sums import Sum, WeightedSum
from treegen.model.tasks import task_of
from treegen.model.tasks.alarm import Alarm
from treegen.model.tasks.figures import Evaluation
from treegen.model.tasks.task import Task
from treegen.signals.events.trigger import Trigger
from treegen.signals.smoothing import Steadiness, smoothed
from treegen.words import counted

MAX_NAME = 48
DEVICE_NAMES = {"aux", "con", "nul", "prn", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))}


@dataclass(frozen=True)
class SearchPoint:
    """One model that a budget search tried."""

    title: str
    flash: int
    cycles: int  # worst case
    error: float  # on training rows that it did not learn from: share wrong, or RMSE
    chosen: bool = False


class Working(NamedTuple):
    """The figures behind one split of a lone tree. They hold no value from any row."""

    node: int
    counts: tuple[tuple[int, ...], ...]  # the training rows of each branch, by class
    gains: tuple[float, ...]  # the information gain of each input, in bits


@dataclass(frozen=True, eq=False, repr=False)
class Model(ScoreTrees):
    """Score trees with their task, what is known of how they were made, and the methods that users call."""

    rules: tuple[Rule, ...] = ()  # in a rule set, what the trees stand for
    tolerance: float = 0.0  # the most that a scaled total can differ from a floating-point source's
    board: str | None = None  # the board that it was sized for
    flash: int | None = None  # the budgets that it was learned to
    max_cycles: int | None = None
    search: tuple[SearchPoint, ...] = ()
    evaluation: Evaluation | None = None  # how good it was found to be
    steadiness: tuple[Steadiness, ...] = ()  # of a stream, without smoothing and then with it
    working: tuple[Working, ...] = ()  # for a report, from the top of the tree down
    holdout: Table | None = None  # rows that it did not learn from, kept for validation
    held_samples: Table | None = None  # with a window: the samples that `holdout` was made from

    def __post_init__(self) -> None:
        check_name(self.name)
        super().__post_init__()

    def __repr__(self) -> str:
        return f"<treegen {self.kind} {self.name!r}: {self.size_text}>"

    @property
    def task(self) -> Task:
        return task_of(self.schema)

    @property
    def alarm(self) -> Alarm | None:
        return self.task.alarm(self)

    @property
    def is_prototypes(self) -> bool:
        """Whether the nearest prototype decides every answer, so that the tree only passes it on."""
        tested = {int(feature) for tree in self.trees[:1] for feature in tree.feature[tree.splits]}
        first = len(self.schema.inputs)
        is_alone = len(self.trees) == 1 and min(tested, default=0) >= first
        return is_alone and all(isinstance(derived, OnPrototypes) for derived in self.derived)

    @property
    def size_text(self) -> str:
        """Leaves are counted as every view shows them: without the spare ones."""
        if self.rules:
            return counted(len(self.rules), "rule")
        if self.is_prototypes and isinstance(first := self.derived[0], OnPrototypes):
            return counted(len(first.prototypes), "prototype")
        if network := self.network:
            units = counted(network.hidden_count, "hidden unit") if network.hidden_count else "linear"
            return f"{units}, {counted(sum(network.weights_by_stage), 'weight')}"
        leaves = sum(len(tree.leaves) - len(spare_leaves(self, tree)) for tree in self.trees)
        return f"{counted(len(self.trees), 'tree')}, {counted(leaves, 'leaf', 'leaves')}"

    @property
    def used_inputs(self) -> list[int]:
        if self.network:
            return sorted({scaling.column for scaling in self.network.inputs})
        width = len(self.schema.inputs)
        used: set[int] = set()
        for feature in {int(f) for tree in self.trees for f in np.unique(tree.feature[tree.splits])}:
            used |= {feature} if feature < width else set(self.derived[feature - width].sources)
        return sorted(used)

    @property
    def sums(self) -> tuple[Sum, ...]:
        """The terms of each derived input that is a sum."""
        return tuple(derived.terms for derived in self.derived if isinstance(derived, WeightedSum))

    @property
    def used_channels(self) -> list[int]:
        """Return the channels of a window that the model reads."""
        used = self.window.channels_behind(self.used_inputs) if self.window else []
        watched = [watch.channel for watch in self.trigger.watched] if self.trigger else []
        return sorted({*used, *watched})

    @property
    def trigger(self) -> Trigger | None:
        return cast("Trigger | None", self.schema.trigger)

    def answers(self, x: np.ndarray) -> np.ndarray:
        """Return what `NAME_predict` returns for coded rows: class indexes, or a regressor's totals."""
        return self.task.answers(predictor.totals(self, x))

    def labels(self, answers: np.ndarray) -> np.ndarray:
        """Return answers in the user's terms: class labels, or a regressor's values."""
        return self.task.labels(self, answers)

    def encode(self, rows: Any) -> np.ndarray:
        """Code the rows of a DataFrame, a Table, an array or lists. With a window, those hold samples."""
        from treegen.data.read.rows import encode_rows

        x = encode_rows(self.schema, rows)
        check_fit(self.schema, x, self.input_type)
        return x

    def predict(self, rows: Any) -> np.ndarray:
        """The answers in the user's terms. Any smoothing takes the rows to be in time order."""
        from treegen.data.read.rows import encode_stream

        x, is_first, _ = encode_stream(self.schema, rows)
        check_fit(self.schema, x, self.input_type)
        return self.labels(self.steadied(self.answers(x), is_first))

    def steadied(self, answers: np.ndarray, is_first: np.ndarray) -> np.ndarray:
        """Smooth a stream of answers, if the model does, starting afresh wherever `is_first` is set."""
        count = self.schema.smooth
        return smoothed(answers, count, is_first, self.task.answer == "number") if count else answers

    def predict_proba(self, rows: Any) -> np.ndarray:
        return self.probabilities(self.encode(rows))

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """Return (rows, classes): each class's share of the totals, or for boosting their softmax."""
        return self.task.probabilities(self, predictor.totals(self, x))

    def anomaly_scores(self, rows: Any) -> np.ndarray:
        """Return how odd each row is. The alarm is raised above 1."""
        return self._required_alarm().relative_scores(self.encode(rows))

    def blame(self, rows: Any) -> np.ndarray:
        """Return the name of the input that is most to blame for each row's anomaly score."""
        return np.array(self.schema.names)[self._required_alarm().blame(self.encode(rows))]

    def relearn(self, rows: Any) -> Normal:
        """Learn afresh from these rows what is normal, exactly as `NAME_relearn` does on the board."""
        return self._required_alarm().relearn(self.encode(rows))

    def _required_alarm(self) -> Alarm:
        if not (alarm := self.alarm):
            raise InputError("This model is no anomaly detector. Train one with --task anomaly.")
        return alarm

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, and any held-out rows to a file of their own beside it."""
        services.call("save", self, path)

    def plot(
        self, path: str | os.PathLike[str] | None = None, show: str | None = None, **options: Any
    ) -> Any:
        """Return a picture as a matplotlib figure. See `treegen.views.plot.plot`."""
        return services.call("plot", self, path, show, **options)

    def explain(self, row: Any, top: int | None = None) -> str:
        """Return which tests or rules decide the answer for one row."""
        return services.call("explain", self, row, top)

    def report(
        self, path: str | os.PathLike[str], validation: Any = None, working: Any = None, signals: Any = None
    ) -> None:
        """Write one web page about the model. See `treegen.views.report.write_report`."""
        services.call("report", self, validation, path, working, None, signals)

    def __str__(self) -> str:
        return services.call("text", self)

    def _repr_svg_(self) -> str:
        return self.plot().render("svg").decode()


def check_name(name: str) -> None:
    """A name becomes a folder, a file and the prefix of C names."""
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) and len(name) <= MAX_NAME):
        raise InputError(
            f"The name {name!r} cannot name a sketch. Start with a letter and use at most {MAX_NAME} "
            f"letters, digits and underscores, as in {name_from(str(name))!r}."
        )
    if name.lower() in DEVICE_NAMES:
        raise InputError(f"Windows allows no folder called {name}. Choose a name such as {name}_model.")


def name_from(text: str) -> str:
    """Return a valid model name close to `text`, such as a file's stem."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")
    usable = name[:1].isalpha() and name.lower() not in DEVICE_NAMES | headers.EVERYWHERE
    return (name if usable else f"model_{name}")[:MAX_NAME].rstrip("_")
