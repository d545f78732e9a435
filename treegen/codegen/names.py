"""C identifiers for the user's columns, levels and classes."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from treegen.data.table import Schema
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


class _Word(NamedTuple):
    text: str
    is_exact: bool  # the user spelled it just so


def c_names(model: Model) -> Names:
    return names_for(model.name, model.schema)


def names_for(name: str, schema: Schema) -> Names:
    """Every name has a prefix, so none can be a keyword or one of Arduino's macros."""
    channels = schema.window.channels if schema.window else ()
    spelled = [_word(column.name) for column in schema.inputs]
    words = _distinct(spelled)
    level_words = [
        _Word(f"{word}_{level.text}", own.is_exact and level.is_exact)
        for word, own, column in zip(words, spelled, schema.inputs)
        for level in map(_word, column.levels or ())
    ]
    levels = iter(_distinct(level_words))
    return Names(
        [f"{name}_IN_{word}" for word in words],
        [f"in_{word}" for word in words],
        [[f"{name}_LEVEL_{next(levels)}" for _ in column.levels or ()] for column in schema.inputs],
        [f"{name}_CLASS_{word}" for word in _distinct([_word(label) for label in schema.classes])],
        [f"{name}_CHANNEL_{word}" for word in _distinct([_word(column.name) for column in channels])],
    )


def c_words(labels: Sequence[object]) -> list[str]:
    """A distinct word for each label, to follow a prefix."""
    return _distinct([_word(label) for label in labels])


def _word(label: object) -> _Word:
    text = str(label)
    if re.fullmatch(r"[A-Za-z0-9_]+", text):
        return _Word(text, is_exact=True)
    text = re.sub(r"^-(?=[\d.])", "minus_", text)
    text = re.sub(r"[<>]=?|[+%]", lambda sign: f"_{SPELLED[sign[0]]}_", text)
    text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return _Word(re.sub(r"[^A-Za-z0-9]+", "_", text)[:MAX_WORD].strip("_") or "x", is_exact=False)


def _distinct(words: Sequence[_Word]) -> list[str]:
    """Of words that clash, the one spelled by the user stays. The others get a number that is free."""
    result = [word.text for word in words]
    taken = set(result)
    copies = dict.fromkeys(result, 0)
    for at in sorted(range(len(words)), key=lambda at: not words[at].is_exact):
        text = words[at].text
        copies[text] += 1
        if copies[text] > 1:
            while f"{text}_{copies[text]}" in taken:
                copies[text] += 1
            result[at] = f"{text}_{copies[text]}"
            taken.add(result[at])
    return result
