"""Upper bounds on the flash, cycles and stack of `NAME_push` as C.

They were measured with avr-gcc at -Os, and the window campaign holds them to it. A 32-bit core is priced as
a share of an AVR.
"""

from __future__ import annotations

from treegen.boards import Board
from treegen.boards.code_sizes import bytes_on
from treegen.codegen.backends.c.pricing.cores import core_prices, cycles_for
from treegen.codegen.push.blend_table import blend_table, hidden_kinds
from treegen.codegen.push.needs import Needs
from treegen.codegen.push.text import helpers_of
from treegen.signals.features import Feature

FRAME_BYTES = 190
RUNNING_BYTES = 170
CHANNEL_BYTES = 26
SCALING_BYTES = 210
SCALED_CHANNEL_BYTES = 30
CALL_BYTES = 20
ARGUMENT_BYTES = 5
RUNNING_CALL_BYTES = 20  # beside CALL_BYTES, as a feature is then added to and ended
PART_BYTES = 18  # for the tests that keep a running feature to its part of the window
HELPER_BYTES = {"divide": 140, "logarithm": 58, "sine": 100, "length": 140, "square": 70}
BLEND_BYTES = 1020
FAR_BLEND_BYTES = 280  # more, where an AVR reads its table through 24-bit addresses
SPREAD_BYTES = 130
BLEND_KIND_BYTES = 30
BLEND_ARGUMENT_BYTES = 10

FRAME_CYCLES = 130
CHANNEL_CYCLES = 16
SCALING_CYCLES = 280
MOVE_CYCLES = 11  # for each byte
CLEAR_CYCLES = 8
LANE_CYCLES = 70
KEPT_CALL_CYCLES = 190
END_CYCLES = 45
HELPER_CYCLES = {"divide": 560, "logarithm": 150}
TERM_CYCLES = 520
TABLE_BYTE_CYCLES = 75
CLASS_CYCLES = 260

FRAME_STACK = 76
BLEND_STACK = 64

# With 32-bit numbers the totals have 64 bits, which an AVR handles by calling a library.
WIDE_CALLS = 1.5
WIDE_FLASH = 3.2
WIDE_LIBRARY_BYTES = 420
WIDE_CYCLES = 4.8
WIDE_HELPER_CYCLES = 9
WIDE_STACK = 2

# A 32-bit core, against an AVR with 16-bit numbers.
INSTRUCTIONS = 0.45  # of a Cortex-M0+, for each cycle
WIDE_INSTRUCTIONS = 1.6

NO_MULTIPLIER_CYCLES = 8  # times, for the kinds that multiply and for the blend


def flash(needs: Needs, board: Board) -> int:
    table = table_bytes(needs)
    if needs.blend and board.reads_far:
        table += FAR_BLEND_BYTES
    if needs.window.is_wide and not core_prices(board):
        calls = sum(_calls(needs).values())
        functions = sum(_functions(needs).values())
        return round(WIDE_CALLS * calls + WIDE_FLASH * functions) + WIDE_LIBRARY_BYTES + table
    return bytes_on(board.core, parts(needs)) + table


def table_bytes(needs: Needs) -> int:
    return len(blend_table(needs).data) if needs.blend else 0


def parts(needs: Needs) -> dict[str, int]:
    """An AVR's bytes for each part of the code, under the names of `boards/part_shares.csv`."""
    calls = _calls(needs)
    functions = _functions(needs)
    found = calls | functions
    if needs.window.is_wide:  # what totals of 64 bits add
        found["wide calls"] = sum(calls.values())
        found["wide features"] = sum(kind.work.flash for kind in needs.kinds)
        found |= {
            f"wide {part}": size for part, size in functions.items() if part.startswith(("helper", "blend"))
        }
    return {f"window: {part}": size for part, size in found.items() if size}


def _calls(needs: Needs) -> dict[str, int]:
    """The code that takes in a sample and calls the features."""
    window = needs.window
    style = "running" if window.running else "kept"
    found = {
        f"{style} frame": FRAME_BYTES + (RUNNING_BYTES if window.running else 0),
        "channels": CHANNEL_BYTES * len(needs.lengths),
        f"{style} calls": sum(_call_bytes(needs, feature) for feature in needs.shown.values()),
    }
    if window.sample_type != window.number_type:
        found[f"scaling of {window.sample_type.name}"] = SCALING_BYTES
        found["scaled channels"] = SCALED_CHANNEL_BYTES * len(needs.lengths)
    return found


def _functions(needs: Needs) -> dict[str, int]:
    style = "running" if needs.window.running else "kept"
    found = {f"{style} {kind.kind}": kind.work.flash for kind in needs.kinds}
    helpers = {helper for kind in needs.kinds for helper in helpers_of(kind)}
    found |= {f"helper {helper}": size for helper, size in HELPER_BYTES.items() if helper in helpers}
    if needs.blend:
        arguments = {type(feature): len(feature.arguments) for feature in needs.hidden}
        found["blend"] = BLEND_BYTES
        found["blend's kinds"] = BLEND_KIND_BYTES * len(hidden_kinds(needs))
        found["blend's arguments"] = BLEND_ARGUMENT_BYTES * sum(arguments.values())
        found["spread blend"] = SPREAD_BYTES if needs.blend.pushes > 1 else 0
    return found


def _call_bytes(needs: Needs, feature: Feature) -> int:
    size = CALL_BYTES + ARGUMENT_BYTES * len(feature.arguments)
    if needs.window.running:
        size += RUNNING_CALL_BYTES + (PART_BYTES if feature.count < needs.window.size else 0)
    return size


def cycles(needs: Needs, board: Board) -> int:
    """The most that one push takes. A core that is not priced gets an AVR's figure."""
    window = needs.window
    is_scaled = window.sample_type != window.number_type
    total = FRAME_CYCLES + len(needs.lengths) * (CHANNEL_CYCLES + (SCALING_CYCLES if is_scaled else 0))
    if window.running or window.stride < window.size:
        total += MOVE_CYCLES * needs.kept * window.number_type.size
    if window.running:
        total += LANE_CYCLES * needs.lanes + CLEAR_CYCLES * needs.lane_bytes
    work = sum(feature_cycles(needs, feature) for feature in needs.shown.values())
    if needs.blend:
        work += _slowest_share(needs) + CLASS_CYCLES * len(needs.blend.bias)
    if not board.has_multiplier:
        multiplies = needs.blend or any({"sine", "square"} & helpers_of(kind) for kind in needs.kinds)
        work *= NO_MULTIPLIER_CYCLES if multiplies else 1
    if core_prices(board):
        instructions = INSTRUCTIONS * (total + work * (WIDE_INSTRUCTIONS if window.is_wide else 1))
        return cycles_for(round(instructions), board)
    return round(total + work * (WIDE_CYCLES if window.is_wide else 1))


def _slowest_share(needs: Needs) -> float:
    edges = blend_table(needs).edges
    return max(
        TABLE_BYTE_CYCLES * (end - start)
        + TERM_CYCLES * len(share)
        + sum(
            feature_cycles(needs, term.feature) for term in share if term.feature not in needs.window.places
        )
        for share, start, end in zip(needs.shares, edges, edges[1:])
    )


def feed_cycles(needs: Needs, board: Board) -> int:
    """The most that a push takes on an AVR without filling the window."""
    window = needs.window
    if window.running or len(needs.shares) > 1:
        return cycles(needs, board)
    is_scaled = window.sample_type != window.number_type
    return FRAME_CYCLES + len(needs.lengths) * (2 * CHANNEL_CYCLES + (SCALING_CYCLES if is_scaled else 0))


def feature_cycles(needs: Needs, feature: Feature) -> float:
    """What one feature adds to the slowest push, with 16-bit numbers."""
    ending = sum(cost * feature.c_end.count(f"NAME_{helper}_") for helper, cost in HELPER_CYCLES.items())
    if feature.needs_mean:
        ending += HELPER_CYCLES["divide"]
    if needs.window.is_wide:
        ending = round(ending * WIDE_HELPER_CYCLES / WIDE_CYCLES)
    if needs.window.running:
        return feature.work.running * needs.lanes + END_CYCLES + ending
    return feature.work.kept * feature.count + KEPT_CALL_CYCLES + ending


def stack(needs: Needs) -> int:
    blend = BLEND_STACK + 4 * len(needs.blend.bias) if needs.blend else 0
    return (FRAME_STACK + blend) * (WIDE_STACK if needs.window.is_wide else 1)
