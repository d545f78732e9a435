"""The kinds of feature of a window. To add one, write its class and list it here."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from typing import get_args

from treegen.errors import InputError
from treegen.signals.features.above import Above
from treegen.signals.features.base import Feature
from treegen.signals.features.basic import BASIC, Change, Crossings, Max, Mean, Min, Range, Spread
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


def kinds_named(names: str | Sequence[str] | None) -> list[str]:
    """Read `--features`: auto, basic, or the names of kinds."""
    if names is None or names == "auto":
        return list(KINDS)
    words = names.split(",") if isinstance(names, str) else names
    if not isinstance(words, Sequence) or not all(isinstance(word, str) for word in words):
        raise InputError(f"The features must be auto, basic, or names of kinds, not {names!r}.")
    found = []
    for word in (word.strip().lower() for word in words):
        if word not in ("basic", *KINDS):
            close = difflib.get_close_matches(word, KINDS, 1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise InputError(
                f"There is no feature {word!r}.{hint} Give auto, basic, or any of {', '.join(KINDS)}."
            )
        found += [kind.kind for kind in BASIC] if word == "basic" else [word]
    return found
