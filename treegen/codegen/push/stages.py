"""The stages that stand around a model in a stream: a trigger before it, or smoothing after it.

Their prices are upper bounds on the C, measured with avr-gcc at -Os. tests/codegen/test_stages.py holds them.
"""

from __future__ import annotations

from dataclasses import dataclass

from treegen.boards.code_sizes import bytes_on
from treegen.boards.cores import Core
from treegen.codegen.backends.c.c_text import integer
from treegen.codegen.render import render
from treegen.data.table import Schema
from treegen.model.model import Model
from treegen.signals.events.trigger import LIMIT, PACE, UNIT, Trigger
from treegen.signals.windows import Window

TRIGGER_BYTES = 750
WATCH_BYTES = 46
SCALING_BYTES = 120
SCALED_WATCH_BYTES = 18
TRIGGER_CYCLES = 500
WATCH_CYCLES = 200
SHIFT_CYCLES = 7
SCALING_CYCLES = 300
COPY_CYCLES = 16  # for each byte of a sample
TRIGGER_STACK = 48

CLASS_BYTES = 170
MEDIAN_BYTES = 290
SMOOTHING_CYCLES = 150
ANSWER_CYCLES = 36  # for each answer that is compared with another
SMOOTHING_STACK = 24


@dataclass(frozen=True)
class TriggerStage:
    trigger: Trigger
    window: Window
    feed_cycles: int  # the most that a sample takes the window without filling it
    core: Core | None
    stack = TRIGGER_STACK

    @property
    def _is_wide(self) -> bool:
        return self.window.sample_type.size == 4

    @property
    def _sample_bytes(self) -> int:
        return len(self.window.channels) * self.window.sample_type.size

    @property
    def parts(self) -> dict[str, int]:
        watched = len(self.trigger.watched)
        parts = {"trigger": TRIGGER_BYTES, "trigger's channels": WATCH_BYTES * watched}
        if self._is_wide:
            parts[f"trigger on {self.window.sample_type.name}"] = SCALING_BYTES + SCALED_WATCH_BYTES * watched
        return parts

    @property
    def flash(self) -> int:
        return bytes_on(self.core, self.parts)

    @property
    def cycles(self) -> int:
        trigger = self.trigger
        each = (
            WATCH_CYCLES
            + SHIFT_CYCLES * (trigger.fast + trigger.slow)
            + (SCALING_CYCLES if self._is_wide else 0)
        )
        copying = COPY_CYCLES * self._sample_bytes * (trigger.lead + 1)
        return TRIGGER_CYCLES + each * len(trigger.watched) + copying + (PACE - 1) * self.feed_cycles

    @property
    def ram(self) -> int:
        return 12 + 8 * len(self.trigger.watched) + self.trigger.lead * self._sample_bytes

    def text(self, name: str, tag: str) -> str:
        watched = [
            {
                "place": 2 * at,
                "reading": f"{name}_watched_(sample[{channel}], {exponent})"
                if self._is_wide
                else f"sample[{channel}]",
                "start": integer(start),
                "stop": integer(stop),
            }
            for at, (channel, exponent, start, stop) in enumerate(self.trigger.watched)
        ]
        return render(
            "header/push/trigger.h.j2",
            name=name,
            tag=tag,
            trigger=self.trigger,
            watched=watched,
            sample_type=self.window.sample_type,
            is_wide=self._is_wide,
            limit=integer(LIMIT),
            unit=UNIT,
            pace=PACE,
        )


@dataclass(frozen=True)
class SmoothingStage:
    count: int
    classes: int  # 0 if the answers are numbers
    has_window: bool
    core: Core | None
    stack = SMOOTHING_STACK

    @property
    def parts(self) -> dict[str, int]:
        return (
            {"smoothing of classes": CLASS_BYTES} if self.classes else {"smoothing of numbers": MEDIAN_BYTES}
        )

    @property
    def flash(self) -> int:
        return bytes_on(self.core, self.parts)

    @property
    def cycles(self) -> int:
        return SMOOTHING_CYCLES + ANSWER_CYCLES * self.count * (1 if self.classes else self.count + 2)

    @property
    def ram(self) -> int:
        answer = 4 if not self.classes else 1 if self.classes <= 256 else 2
        return max(2, answer) + answer * (self.count + 1)

    def text(self, name: str, tag: str) -> str:
        values = {"count": self.count, "are_numbers": not self.classes, "has_window": self.has_window}
        return render("header/push/smoothing.h.j2", name=name, tag=tag, **values)


Stage = TriggerStage | SmoothingStage


def plan_stage(model: Model, feed_cycles: int = 0, core: Core | None = None) -> Stage | None:
    return stage_for(model.schema, model.window, feed_cycles, core)


def stage_for(schema: Schema, window: Window | None, feed_cycles: int, core: Core | None) -> Stage | None:
    if isinstance(schema.trigger, Trigger) and window:
        return TriggerStage(schema.trigger, window, feed_cycles, core)
    if schema.smooth:
        return SmoothingStage(schema.smooth, len(schema.classes), bool(window), core)
    return None


def behind_stage(push: str, name: str) -> str:
    """Rename the window's own push and reset, since the stage defines the public ones."""
    for public in ("push", "reset"):
        push = push.replace(f" {name}_{public}(", f" {name}_window_{public}_(")
    return push
