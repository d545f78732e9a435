"""A cell-like system in P-Lingua, which has no variables, so each rule schema is written out."""

from __future__ import annotations

import functools
import itertools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

import numpy as np

from treegen.errors import InputError
from treegen.membrane.rules import SIGNAL, Multiset, Rule, SendIn, Symbol, Variable
from treegen.membrane.system import Labels, System, nested
from treegen.membrane.translation import Classifier

MAX_COMBINATIONS = 1000  # past this many rules, objects are forwarded one by one
MAX_RULES = 1_000_000
KEYWORDS = r"call|def|do|else|false|for|if|let|return|system|true|while|(int|long|double|string|prob|rexp)_t"
SPELLED = {"≤": "le", ">": "gt", "≠": "not", "-": "minus", "+": "plus"}
PREAMBLE = """\
@model<tree>
!tree_rules {
  [u [ ]'h1 --> v [w]'h1]'h;
  [u]'h --> v [ ]'h;
}
@model(tree) = tree_rules;
def main()
{"""


def to_plingua(classifier: Classifier, x: np.ndarray | None = None) -> str:
    """The skin holds the coded row `x`; by default, the first value of every feature."""
    if len(classifier.skins) > 1:
        raise InputError(
            "P-Lingua export takes a single tree, and this is a forest. Train with --model tree."
        )
    (skin,) = classifier.skins
    system = without_variables(classifier.system)
    if x is None:
        objects = Counter(skin.constant or [symbols[0] for symbols in classifier.alphabet.symbols.values()])
    else:
        objects = next(classifier.run(x)).objects[skin.label]
    names = Labels()

    @functools.cache
    def name(thing: Symbol | str) -> str:
        return names.new(_identifier(str(thing)))

    def multiset(symbols: Multiset) -> str:
        return ", ".join(
            f"{name(symbol)}*{copies}" if copies > 1 else name(symbol) for symbol, copies in symbols.items()
        )

    structure = []
    unclosed = list[str]()
    for label, depth in [*nested(system.parents), ("", 0)]:
        while len(unclosed) > depth:
            structure.append(f"]'{name(unclosed.pop())}")
        structure.append("[")
        unclosed.append(label)
    lines = [f"@mu = {' '.join(structure[:-1])};", f"@ms({name(skin.label)}) = {multiset(objects)};"]
    for rule in system.rules:
        u = multiset(rule.takes)
        v = multiset(rule.leaves)
        w = multiset(rule.gives)
        h = name(rule.region)
        if isinstance(rule, SendIn):
            inner = name(rule.target)
            outside = f"{v} " if v else ""
            lines.append(f"[{u} []'{inner} --> {outside}[{w}]'{inner}]'{h};")
        else:
            lines.append(f"[{u}]'{h} --> {w} []'{h};")
    return "\n  ".join([PREAMBLE, *lines]) + "\n}\n"


def without_variables(system: System) -> System:
    """A system of plain rules that gives the same answers."""
    combinations = sum(math.prod(len(v.choices) for v in rule.variables) for rule in system.rules)
    expand = _every_combination if combinations <= MAX_COMBINATIONS else _one_by_one
    size = sum(len(v.choices) for rule in system.rules for v in rule.variables[:1] + _forwarded(rule))
    if size > MAX_RULES:
        raise InputError(
            f"In P-Lingua this tree needs {size:,} rules, and the export takes {MAX_RULES:,}. "
            "Train a smaller tree, with --max-depth or --max-leaves."
        )
    return System(system.parents, (new for r in system.rules for new in (expand(r) if r.variables else [r])))


def _every_combination(rule: Rule) -> Iterator[Rule]:
    for symbols in itertools.product(*(sorted(variable.choices) for variable in rule.variables)):
        kept = Counter(symbol for symbol, variable in zip(symbols, rule.variables) if variable.kept)
        yield SendIn(rule.region, Counter(symbols), rule.gives + kept, rule.target)


def _one_by_one(rule: Rule) -> Iterator[Rule]:
    """The tested object goes in first, and leaves a key for each object that must follow it."""
    key = Symbol(SIGNAL, 0, f"to_{rule.target}")
    forwarded = _forwarded(rule)
    for symbol in sorted(rule.variables[0].choices):
        tested = Counter([symbol])
        yield SendIn(
            rule.region, tested, rule.gives or tested, rule.target, leaves=Counter([key] * len(forwarded))
        )
    for variable in forwarded:
        for symbol in sorted(variable.choices):
            yield SendIn(rule.region, Counter([key, symbol]), Counter([symbol]), rule.target)


def _forwarded(rule: Rule) -> tuple[Variable, ...]:
    return tuple(variable for variable in rule.variables[1:] if variable.kept)


def _identifier(text: str) -> str:
    text = re.sub(r"[≤>≠+]|(?<![^\W_])-(?=\d|inf)", lambda sign: f"_{SPELLED[sign[0]]}_", text)
    text = re.sub(r"(?<=\d)\.(?=\d)", "p", text)
    text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    text = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")
    return text if text[:1].isalpha() and not re.fullmatch(KEYWORDS, text) else f"x_{text}"
