"""A sheet's recordings, its sample rate, and the places where its time breaks off."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from treegen.data.read.columns.numbers import read_numbers
from treegen.data.read.columns.order import EPOCH, TIME_STAMP, TIME_UNITS, judge_numbers, name_words
from treegen.data.read.sheet import Sheet
from treegen.errors import InputError

TOLERANCE = 0.05  # two rates within this share are the same, as boards' clocks and loops differ
SHORTEST_TIMING = 1.5  # seconds
FEWEST_ARRIVALS = 8
LONGEST_HOLDUP = 0.25  # seconds for which a computer may hold back what a board has sent
PAUSE = 4  # a step this many times the longest usual one is a break
RATE_LINE = re.compile(
    r"(?i)#? *(?:sampl(?:e|ing)[ _])?(?:rate|frequency)\W+(\d+(?:\.\d+)?(?:e[-+]\d\d?)?) *(k?)Hz"
)
TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d?):(\d\d?)(?:[.,:](\d+))?")


@dataclass(frozen=True, eq=False)
class Timing:
    recordings: np.ndarray | None  # by row, if there are several
    ticks: np.ndarray | None  # for `Table.ticks`
    rate: float | None
    note: str | None = None  # how a column gave the rate


def same_rate(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=TOLERANCE)


def rounded_rate(rate: float) -> float:
    """Round a rate to four digits, and 49.97 to the 50 that was meant."""
    return float(round(rate) if abs(rate - round(rate)) < 0.002 * rate else f"{rate:.4g}")


def steady_rate(arrivals: Sequence[tuple[float, int]]) -> float | None:
    """Return the rows a second, from times and the rows so far, if they came steadily for long enough."""
    if len(arrivals) < FEWEST_ARRIVALS or arrivals[-1][0] - arrivals[0][0] < SHORTEST_TIMING:
        return None
    points = np.array(arrivals)
    parts = [points, *np.array_split(points, 2)]
    if not all(np.ptp(part[:, 0]) for part in parts):
        return None
    slopes = [np.polyfit(part[:, 0] - part[0, 0], part[:, 1], 1)[0] for part in parts]
    return rounded_rate(slopes[0]) if np.ptp(slopes) < TOLERANCE / 2 * slopes[0] else None


def time_by_arrivals(sheet: Sheet, seconds: np.ndarray) -> None:
    """Break the sheet where its rows paused, as between gestures, and find the rate of the rest."""
    steps = np.diff(seconds, prepend=np.nan)
    pauses = np.abs(steps) > max(PAUSE * _longest_usual(steps), LONGEST_HOLDUP)
    sheet.breaks = pauses if sheet.breaks is None else pauses | sheet.breaks
    running = np.cumsum(steps[1:][~pauses[1:]])
    sheet.rate = steady_rate(list(zip(running, range(len(running)))))


def rate_line(rate: float) -> str:
    """Return the comment by which a CSV file states its rate."""
    return f"# rate: {rate:g} Hz"


def stated_rate(source: str, lines: Sequence[str]) -> float | None:
    """Return the rate that these titles and comments state."""
    found = filter(None, map(RATE_LINE.match, lines))
    return common_rate([(source, float(match[1]) * (1000 if match[2] else 1)) for match in found], "")


def common_rate(rates: Sequence[tuple[str, float]], way_out: str) -> float | None:
    """Return the rate that these files share."""
    ordered = sorted((pair for pair in rates if pair[1]), key=lambda pair: pair[1])
    if not ordered:
        return None
    typical, usual = ordered[(len(ordered) - 1) // 2]
    for source, rate in ordered:
        if not same_rate(rate, usual):
            other = "elsewhere in it" if source == typical else typical
            raise InputError(
                f"{source} was sampled at {rate:.4g} Hz, and {other} at {usual:.4g} Hz. "
                f"A model runs at one rate, so use recordings of one rate{way_out}."
            )
    return usual


def recording_starts(sheet: Sheet, at_recording: int | None) -> np.ndarray:
    """Tell for each row whether a new file, or a new value in the recording column, starts there."""
    starts = np.zeros(sheet.rows, bool)
    for codes in (sheet.takes, None if at_recording is None else sheet.cells[at_recording].spelled()[1]):
        if codes is not None:
            starts[1:] |= codes[1:] != codes[:-1]
    return starts


def find_timing(
    sheet: Sheet, at_recording: int | None, spare: Iterable[int], given: float | None = None
) -> Timing:
    """Find the recordings, breaks and rate.

    `spare` are the columns that may hold a clock, and `given` is the user's --rate.
    """
    if given is not None and not (isinstance(given, Real) and 0 < given < math.inf):
        raise InputError(f"--rate is {given!r}. Give the samples a second, such as 50.")
    starts = recording_starts(sheet, at_recording)
    breaks = starts if sheet.breaks is None else starts | sheet.breaks
    rate = sheet.rate
    origin = "it states"
    note = None
    for at in spare:
        if clock := _clock(sheet, at, starts):
            steps = np.diff(clock[0], prepend=np.nan)
            steps[starts] = np.nan
            steps = steps if (steps > 0).any() else -steps
            breaks = breaks | (np.abs(steps) > PAUSE * _longest_usual(steps))
            if rate is None and (rate := _clock_rate(sheet, at, steps, clock[1], given)):
                origin = f"column {sheet.names[at]!r} shows"
                unit = "" if clock[1] or given else f", read as {'milli' if _step(steps) >= 1 else ''}seconds"
                note = f"The sample rate is {rate:g} Hz, by column {sheet.names[at]!r}{unit}."
            break
    if given and rate and not same_rate(given, rate):
        raise InputError(
            f"--rate is {given:g}, but {sheet.source} was sampled at {rate:g} Hz, as {origin}. "
            "Leave --rate out, or correct the data."
        )
    rate = float(given) if given else rate and rounded_rate(rate)
    return Timing(
        _recordings(sheet, at_recording), np.cumsum(1 + breaks) if breaks.any() else None, rate, note
    )


def _recordings(sheet: Sheet, at: int | None) -> np.ndarray | None:
    codes = sheet.takes
    if at is not None:
        values, own = sheet.cells[at].spelled()
        codes = own if codes is None else codes.astype("i8") * (len(values) + 1) + own
    if codes is None or not len(codes) or codes.min() == codes.max():
        return None
    return np.unique(codes, return_inverse=True)[1].astype("i4")


def _clock(sheet: Sheet, at: int, starts: np.ndarray) -> tuple[np.ndarray, float | None] | None:
    """If the column is a clock, return its times, and the seconds in their unit where that is known."""
    cells = sheet.cells[at]
    if cells.numbers is None and any(TIME_OF_DAY.search(str(value)) for value in cells.values[:3]):
        found = (TIME_OF_DAY.search(str(value)) for value in cells.values)
        seconds = [
            3600 * int(m[1]) + 60 * int(m[2]) + float(f"{m[3]}.{m[4] or 0}") if m else np.nan for m in found
        ]
        times = np.array([*seconds, np.nan])[cells.spelled()[1]]
        return (times, 1) if judge_numbers("time", times, starts) == TIME_STAMP else None
    if cells.numbers is None and not any(str(value).strip()[:1].isdigit() for value in cells.values[:3]):
        return None
    try:
        times = read_numbers(sheet, at).numbers
    except InputError:  # its decimal mark is in doubt, which is refused only if it is an input
        return None
    if judge_numbers(sheet.names[at], times, starts) != TIME_STAMP:
        return None
    words = name_words(sheet.names[at])
    unit = next(
        (unit for form, unit in TIME_UNITS.items() if any(re.fullmatch(form, w) for w in words)), None
    )
    if unit is None and (lowest := np.nanmin(times)) > EPOCH:
        unit = 1000.0 ** -int(math.log(lowest / EPOCH, 1000))
    return times.astype("f8"), unit


def _longest_usual(steps: np.ndarray) -> float:
    rises = np.sort(steps[steps > 0])
    return 1.5 * float(rises[int(0.9 * (len(rises) - 1))]) if len(rises) else math.inf


def _usual(steps: np.ndarray) -> np.ndarray:
    return steps[(steps >= 0) & (steps <= _longest_usual(steps))]


def _step(steps: np.ndarray) -> float:
    """Return the mean of the usual steps, which a coarse clock or bursts of rows make uneven."""
    return float(_usual(steps).mean())


def _clock_rate(
    sheet: Sheet, at: int, steps: np.ndarray, unit: float | None, given: float | None
) -> float | None:
    step = _step(steps)
    if unit is None and given:
        unit = next((unit for unit in TIME_UNITS.values() if same_rate(given, 1 / (step * unit))), None)
    if unit is None:
        # Edge Impulse's `timestamp` and Arduino's millis() count milliseconds. Steps of 1, or of many
        # thousands, are as likely to be something else.
        if not given and (step == 1 or step > 2000):
            return None
        unit = 1e-3 if step >= 1 else 1
    if sheet.file_of is not None:
        own = map(_usual, np.split(steps, np.flatnonzero(np.diff(sheet.file_of)) + 1))
        even = [(file, s) for file, s in zip(sheet.files, own) if len(s) > 3 and np.ptp(s) < 0.5 * s[0]]
        way_out = f", or ignore their times with --drop {sheet.names[at]!r}"
        common_rate([(file, 1 / (float(s.mean()) * unit)) for file, s in even], way_out)
    return rounded_rate(1 / (step * unit))
