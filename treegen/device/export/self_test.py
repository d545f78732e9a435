"""A library's self-test: probe rows and their answers, in plain C. It holds none of the user's rows."""

from __future__ import annotations

import numpy as np

from treegen.boards import Board
from treegen.codegen.backends.c import c_text
from treegen.codegen.header.assemble import Header
from treegen.codegen.probes.deciding import deciding_rows
from treegen.codegen.probes.rows import probe_rows
from treegen.codegen.render import render
from treegen.data.input_types import to_board
from treegen.device.export import noise
from treegen.model.model import Model
from treegen.model.streams import pushed
from treegen.signals.windows import Window

MOST_BYTES = 30_000  # an AVR allows no larger array
ANSWER_BYTES = 4
SPARE_BYTES = 1500  # for the test's own code


def self_test_header(model: Model, board: Board, header: Header) -> str:
    room = MOST_BYTES
    if board.free_flash:
        room = min(room, (board.free_flash - (header.flash or 0) - SPARE_BYTES) // 2)
    x = np.concatenate([deciding_rows(model, max(room, 0)), probe_rows(model)])
    count = np.clip(room // (x.shape[1] * model.input_type.size + ANSWER_BYTES), 1, len(x))
    x = x[np.arange(count) * len(x) // count]
    return render(
        "library/self_test.h.j2",
        name=model.name,
        cell_type="uint32_t" if model.input_type.is_float else model.input_type.ctype,
        rows=_c_rows(to_board(model.schema, x, model.input_type)),
        answers=[c_text.integer(answer) for answer in model.answers(x).tolist()],
        stream=_stream(model, model.window) if model.window else None,
    )


def _stream(model: Model, window: Window) -> dict[str, object]:
    """The answers of `push` are checked through a hash of their places and values, which takes no table."""
    made = noise.Noise(window)
    ends, answers = pushed(model, made.samples())
    digest = 0
    for number in np.c_[ends, answers].ravel().tolist():
        digest = (digest * noise.MULTIPLIER + number) % 2**32
    middles, halves, units = zip(*made.channels)
    return {
        "stretch": made.stretch,
        "loudness": noise.LOUDNESS,
        "middles": map(c_text.integer, middles),
        "halves": halves,
        "units": map(c_text.real if window.sample_type.is_float else c_text.integer, units),
        "multiplier": noise.MULTIPLIER,
        "increment": noise.INCREMENT,
        "noise_bits": noise.NOISE_BITS,
        "digest": digest,
    }


def _c_rows(records: np.ndarray) -> list[str]:
    """Floats are written as their bits, which no compiler can round."""
    if records.dtype.kind == "f":
        return [", ".join(f"0x{bits:x}" for bits in row) for row in records.view("<u4").tolist()]
    return [", ".join(map(c_text.integer, row)) for row in records.tolist()]
