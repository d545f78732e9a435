"""The kinds of derived input that are worked out from one row. To add one, list its class here."""

from __future__ import annotations

from treegen.model.prototypes.distance import Distance, NearestClass
from treegen.model.sums import WeightedSum

AnyRowInput = WeightedSum | Distance | NearestClass
