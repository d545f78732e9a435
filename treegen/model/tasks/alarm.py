"""An alarm: a score for how odd a row is, and the level above which the answer is "anomaly".

The model's first derived input is a distance to prototypes of normal rows, which gives the blame. Where no
tree tests it, as in an isolation forest, the score is the total of "anomaly" and the level that of "normal".
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from treegen.model.predictor import totals
from treegen.model.prototypes.distance import Distance
from treegen.model.prototypes.relearning import Normal, relearn
from treegen.model.score_trees import ScoreTrees


@dataclass(frozen=True)
class Alarm:
    model: ScoreTrees

    @property
    def distance(self) -> Distance:
        first = self.model.derived[0]
        assert isinstance(first, Distance)
        return first

    @property
    def is_by_trees(self) -> bool:
        """The trees give the score, since none of them tests the distance."""
        return not any(len(self.model.schema.inputs) in tree.feature for tree in self.model.trees)

    @property
    def level(self) -> int:
        """The header calls this level `NAME_ALARM_SCORE`."""
        return self.model.bias[0] if self.is_by_trees else self.distance.limit

    def scores(self, x: np.ndarray) -> np.ndarray:
        """Return what `NAME_score` does for coded rows."""
        if self.is_by_trees:
            return totals(self.model, x)[:, 1]
        return self.distance.values(x, self.model.input_type)

    def relative_scores(self, x: np.ndarray) -> np.ndarray:
        """Return the scores in units of the level, so that the alarm is raised above 1."""
        return self.scores(x) / max(self.level, 1)

    def blame(self, x: np.ndarray) -> np.ndarray:
        """Return what `NAME_blame` does: the input that adds most to each row's distance."""
        return self.distance.blame(x, self.model.input_type)

    def relearn(self, x: np.ndarray) -> Normal:
        """Learn afresh from coded rows what is normal, as `NAME_relearn` does."""
        return relearn(self.distance, self.model.input_type, x)
