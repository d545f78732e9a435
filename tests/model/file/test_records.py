import math
from dataclasses import dataclass
from typing import ClassVar

import msgspec
import numpy as np
import pytest

from treegen.data.input_types import INPUT_TYPES, InputType
from treegen.model.file.records import from_record, record_type, to_record


@dataclass(frozen=True)
class Peak:
    kind: ClassVar[str] = "peak"
    channel: int


@dataclass(frozen=True)
class Band:
    kind: ClassVar[str] = "band"
    channel: int
    edges: tuple[float, float] = (0.0, math.inf)


@dataclass(frozen=True)
class Whole:
    parts: tuple[Peak | Band, ...]
    type: InputType
    table: np.ndarray | None = None


def test_a_figure_that_json_cannot_spell_is_kept():
    text = msgspec.json.encode(to_record({"r2": np.float64(-math.inf)}))
    assert msgspec.json.decode(text, type=dict[str, float], strict=False) == {"r2": -math.inf}


def test_a_new_dataclass_needs_no_code_to_be_stored():
    whole = Whole(
        (Peak(np.int32(1)), Band(1), Band(2, (-math.inf, 2.5))), INPUT_TYPES["int8"], np.eye(2, dtype=int)
    )
    text = msgspec.json.encode(to_record(whole))
    assert b'{"kind":"band","channel":2,"edges":["-inf",2.5]}' in text
    again = from_record(msgspec.json.decode(text, type=record_type(Whole), strict=False))
    assert (again.parts, again.type, again.table.tolist()) == (whole.parts, whole.type, [[1, 0], [0, 1]])
    with pytest.raises(msgspec.ValidationError, match="parts"):
        msgspec.json.decode(text.replace(b"peak", b"dip"), type=record_type(Whole), strict=False)
