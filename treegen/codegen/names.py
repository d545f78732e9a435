"""C identifiers for the user's columns, levels and classes."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from treegen.model.model import Model

SPELLED = {"<=": "le", ">=": "ge", "<": "lt", ">": "gt", "+": "plus", "%": "percent"}
MAX_WORD = 40


@dataclass(frozen=True)
class Names:
    inputs: list[str]  # constants for positions in a row
    arguments: list[str]  # of NAME_predict_from
    levels: list[list[str]]  # by input; empty for a numeric one
    classes: list[str]
    channels: list[str]  # constants for positions in a sample


def c_names(model: Model) -> Names:
    """Every name has a prefix, so none can be a keyword or one of Arduino's macros."""
    inputs, name = model.schema.inputs, model.name
    channels = model.window.channels if model.window else ()
    words = _distinct(_word(column.name) for column in inputs)
    levels = iter(
        _distinct(
            f"{word}_{_word(level)}" for word, column in zip(words, inputs) for level in column.levels or ()
        )
    )
    return Names(
        [f"{name}_IN_{word}" for word in words],
        [f"in_{word}" for word in words],
        [[f"{name}_LEVEL_{next(levels)}" for _ in column.levels or ()] for column in inputs],
        [f"{name}_CLASS_{word}" for word in _distinct(map(_word, model.schema.classes))],
        [f"{name}_CHANNEL_{word}" for word in _distinct(_word(column.name) for column in channels)],
    )


def _word(label: object) -> str:
    text = re.sub(r"^-(?=[\d.])", "minus_", str(label))
    text = re.sub(r"[<>]=?|[+%]", lambda sign: f"_{SPELLED[sign[0]]}_", text)
    text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9]+", "_", text)[:MAX_WORD].strip("_") or "x"


def _distinct(words: Iterable[str]) -> list[str]:
    """Repeats get a number that no other word has."""
    result = list(words)
    taken, copies = set(result), dict.fromkeys(result, 0)
    for at, word in enumerate(result):
        copies[word] += 1
        if copies[word] > 1:
            while f"{word}_{copies[word]}" in taken:
                copies[word] += 1
            result[at] = f"{word}_{copies[word]}"
            taken.add(result[at])
    return result
