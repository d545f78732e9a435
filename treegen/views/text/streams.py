"""The lines of a summary that say what a model's trigger or smoothing does."""

from __future__ import annotations

from treegen.model.model import Model
from treegen.signals.events.trigger import UNIT
from treegen.words import counted, listing, number, percent, plain


def stream_facts(model: Model) -> list[tuple[str, str]]:
    return _trigger_facts(model) + _smoothing_facts(model)


def _trigger_facts(model: Model) -> list[tuple[str, str]]:
    window = model.window
    trigger = model.trigger
    if not (window and trigger):
        return []
    levels = [
        f"{plain(window.channels[channel].name)} by {number(float(f'{start / UNIT / 2.0**exponent:.2g}'))}"
        for channel, exponent, start, _ in trigger.watched
    ]
    longest = _lasting(model, window.size, "sample", 1)
    pause = _lasting(model, trigger.gap, "still sample", 1)
    return [
        ("Events", f"one answer for each, after {pause} or at most {longest} in all"),
        ("Trigger", f"a quick change in any of {listing(levels, 6)}"),
    ]


def _smoothing_facts(model: Model) -> list[tuple[str, str]]:
    count = model.schema.smooth
    if not count:
        return []
    stride = model.window.stride if model.window else 1
    usual = _lasting(model, count // 2, "answer", stride)
    if not model.steadiness:
        return [("Smoothing", f"over the last {count} answers, which delays a change by about {usual}")]
    raw, steady = model.steadiness
    which = "held-out" if model.holdout else "training"
    changes = f"{counted(steady.changes, 'label change')} with it and {raw.changes:,} without"
    delay = f"delay about {usual} with it and none without"
    if raw.true_changes:
        with_it, without = (_lasting(model, one.delay, "answer", stride) for one in (steady, raw))
        delay = f"delay {with_it} with it and {without} without"
    found = [
        ("Smoothing", f"over the last {count} answers; on {raw.answers:,} {which} ones, played in order:"),
        ("", f"{changes}; the true label changes {counted(raw.true_changes, 'time')}"),
        ("", delay),
        ("", f"{percent(steady.accuracy)} right with it and {percent(raw.accuracy)} without"),
    ]
    if steady.accuracy < raw.accuracy - 0.05:
        found.append(("Warning", "these labels change too quickly for so much smoothing"))
    return found


def _lasting(model: Model, count: float, noun: str, samples_each: int) -> str:
    """Write a count of samples or answers, with its seconds where the rate is known."""
    text = counted(count, noun) if count == round(count) else f"{count:.1f} {noun}s"
    rate = model.schema.rate
    return f"{text} ({count * samples_each / rate:.2g} s)" if rate else text
