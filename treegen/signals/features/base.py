"""What a derived input must offer when it is worked out from a window of samples."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from treegen.data.derived import Derived

if TYPE_CHECKING:
    from treegen.signals.features.units import Survey, Units

CHANNEL_FIELDS = {"channel": "x", "other": "y", "third": "z"}  # each with the name of its pointer in C


class Work(NamedTuple):
    """The most that a kind's C takes on an AVR, with 16-bit numbers. Other sizes are priced from this."""

    flash: int
    kept: int  # cycles for each sample of a kept window
    running: int  # cycles for each sample that is taken in as it arrives


@dataclass(frozen=True)
class Feature(Derived):
    """One number from the samples `first` up to `last` of a window.

    Its C is a fold, so that it can run over a kept window or as the samples arrive. `c_add` takes in the
    sample `x[0]`, which is number `at` of `count`, and may look `reach` samples back. `c_end` gives the
    result. Both see the kind's own fields by name, and the totals in `state` as `s->name`. Those start at 0.
    """

    first: int
    last: int
    channel: int

    # The reference takes the samples by channel, and then the fields. It is plain integer Python, which
    # numba compiles and MicroPython runs.
    reference: ClassVar[Callable[..., int]]
    state: ClassVar[tuple[tuple[str, str], ...]] = (("total", "total"),)  # types are total, number or count
    c_add: ClassVar[str]
    c_end: ClassVar[str]
    work: ClassVar[Work]
    clarity: ClassVar[float] = 1  # scales its gain, so that a kind that is hard to read must do better
    needs_mean: ClassVar[bool] = False  # `c_add` then sees `mean`, and so the window must be kept

    @classmethod
    def candidates(cls, survey: Survey) -> Iterator[Feature]:
        """The features of this kind that a learner is offered."""
        raise NotImplementedError

    def title(self, units: Units) -> str:
        """Its name in words, without the part of the window."""
        return f"{self.kind} of {units.names[self.channel]}"

    def reading(self, value: float, units: Units) -> float:
        """What a value of it means in the user's units."""
        return units.amount(value, self.channel)

    def is_sound(self, is_wide: bool) -> bool:
        """Whether the kind's own fields are in range. A model file may hold anything."""
        return True

    @property
    def reach(self) -> int:
        """How many samples before the present one it looks at."""
        return 0

    @property
    def count(self) -> int:
        return self.last - self.first

    @functools.cached_property
    def arguments(self) -> dict[str, int]:
        """The fields after `first` and `last`."""
        return {field.name: getattr(self, field.name) for field in fields(self)[2:]}

    @functools.cached_property
    def sources(self) -> tuple[int, ...]:
        return tuple(value for name, value in self.arguments.items() if name in CHANNEL_FIELDS)
