"""The kinds of feature of a window. To add one, write its class and list it here."""

from __future__ import annotations

from typing import get_args

from treegen.signals.features.above import Above
from treegen.signals.features.base import Feature
from treegen.signals.features.basic import Change, Crossings, Max, Mean, Min, Range, Spread
from treegen.signals.features.correlation import Correlation
from treegen.signals.features.difference import Difference
from treegen.signals.features.energy import Energy
from treegen.signals.features.magnitude import Magnitude
from treegen.signals.features.pattern import Pattern
from treegen.signals.features.timing import Peak, Rise

AnyFeature = (
    Mean
    | Min
    | Max
    | Range
    | Spread
    | Change
    | Crossings
    | Rise
    | Peak
    | Above
    | Difference
    | Energy
    | Correlation
    | Magnitude
    | Pattern
)
KINDS: dict[str, type[Feature]] = {kind.kind: kind for kind in get_args(AnyFeature)}
