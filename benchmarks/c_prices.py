"""Fit the price of each piece of C to the compilers, and say how close the estimates are.

    python -m benchmarks.c_prices [--write] [--cache FOLDER] TABLE.csv...

Least squares gives each piece its usual size, and linear programming raises those until no sum is under.
The report is for prices fitted without the table in question. `--write` saves those fitted to everything.
"""

import argparse
import csv
import hashlib
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog, nnls
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingClassifier, RandomForestClassifier

import treegen
from tests.random_models import random_model
from tests.random_networks import random_network
from treegen.boards import BOARDS
from treegen.codegen.backends.c.pricing.cores import PIECE_BYTES, UNSEEN_PIECE
from treegen.codegen.fit import Planner
from treegen.codegen.header.helpers import helpers_for
from treegen.codegen.names import c_names
from treegen.codegen.packing.records import BITS
from treegen.device.simulate.cores import FLAGS, section_sizes
from treegen.device.toolchains.compilers import find_compiler
from treegen.files import bundled
from treegen.learn import train

BOARD_FOR = {"thumb": "pico", "thumb2": "nano33ble", "rv32": "esp32-c3-devkitm-1", "xtensa": "nodemcuv2"}
MARGIN = 1.05  # for models that the fit has not seen
SPARE_BYTES = 16
FLOOR = 1.06  # no price is under this many times the least-squares one, or the fit would follow noise
RANDOM = "random"
RANDOM_WEIGHT = 0.1  # made-up models must not be under, but it matters less how far over they are
HOT_SHARES = (1, 0, 0.4, 0.1, 1, 0, 0.7)
MOST_SPLITS = 4000


class Prior(NamedTuple):
    """What a price is taken to be where the cases say little, or nothing."""

    usual: float
    weight: float
    unseen: float


PRIOR = Prior(usual=0, weight=0.0005, unseen=UNSEEN_PIECE)


class Case(NamedTuple):
    source: str
    title: str
    pieces: Counter
    data: int
    flash: int


def learned_models(path, seed):
    table = treegen.read_table(path)
    rng = np.random.default_rng(seed)
    table = table.take(rng.permutation(len(table))[:2500])
    for kind, options in [
        ("tree", {}),
        ("tree", {"max_leaves": 10}),
        ("forest", {"ntree": 6, "max_leaves": 40}),
    ]:
        yield train(table, kind, holdout=0, board=None, name="m", **options)
    yield train(table, "boost", holdout=0, board=None, name="m", ntree=20, max_leaves=10)
    if seed % 4 == 0:  # so large that its trees are functions of their own
        yield train(table, "forest", holdout=0, board=None, name="m", ntree=7)
    x, y = np.nan_to_num(table.x), table.y
    is_whole = (x % 1 == 0).all() and np.abs(x).max() < 2**15
    narrow = "uint8" if x.min() >= 0 and x.max() < 255 else "int16"
    types = [narrow, narrow, "int32", narrow] if is_whole else ["float"] * 4
    estimators = [
        RandomForestClassifier(int(rng.integers(3, 16)), max_leaf_nodes=int(rng.integers(8, 70))),
        RandomForestClassifier(int(rng.integers(3, 9)), max_leaf_nodes=int(rng.integers(8, 50))),
        GradientBoostingRegressor(n_estimators=int(rng.integers(3, 30))),
        HistGradientBoostingClassifier(max_iter=2, max_leaf_nodes=8, early_stopping=False),
    ]
    for at, (estimator, input_type) in enumerate(zip(estimators, types)):
        estimator.set_params(random_state=seed).fit(x, y)
        yield treegen.from_sklearn(estimator, name="m", input_type=input_type, vote="soft" if at else "hard")


def compiled_size(model, code, board, cache):
    """Only the function is compiled, with the little of its header that it needs."""
    names = c_names(model)
    groups = [names.inputs, names.classes, *names.levels]
    text = code.text("m", "0")
    answer = "int32_t" if not names.classes else "uint8_t" if len(names.classes) <= 256 else "uint16_t"
    source = (
        f"#include <stdint.h>\ntypedef {model.input_type.ctype} m_input_t; typedef {answer} m_answer_t;\n"
        + "".join(f"enum {{ {', '.join(group)} }};\n" for group in groups if group)
        + f"#define m_MISSING ({model.input_type.missing}LL)\n{helpers_for('m', text)}{text}"
        + 'extern "C" int32_t entry(const m_input_t *x) { return m_predict(x); }\n'
    )
    return linked_size(source, board, cache)


def linked_size(source, board, cache):
    saved = cache / hashlib.sha256((board.id + source).encode()).hexdigest()
    if not saved.exists():
        compiler = find_compiler(board.core)
        bare = bundled("firmware") / "bare"
        program = cache / f"{board.id}.elf"
        flags = [*FLAGS.split(), "-w", "-ffreestanding", "-fbuiltin", "-T", bare / "core.ld", "-Wl,-eentry"]
        if board.core.family == "xtensa":  # the ESP8266 has its division routines in ROM
            flags.append("-Wl,--unresolved-symbols=ignore-all")
        command = [*compiler.command, *flags, "-xc++", "-", "-o", program, *compiler.libraries]
        subprocess.run(command, input=source.encode(), check=True)
        text, initialised, _ = section_sizes(program)
        saved.write_text(str(text + initialised))
    return int(saved.read_text())


def cases_for(models, board, cache):
    for at, (source, model) in enumerate(models):
        planner = Planner(model, board)
        if planner.splits > MOST_SPLITS:
            continue
        shares = [
            HOT_SHARES[(2 * at + turn) % len(HOT_SHARES)] for turn in range(1 if source == RANDOM else 2)
        ]
        for share in shares if planner.splits else shares[:1]:
            code = planner.plan(round(share * planner.splits), BITS).code
            title = f"{model.kind}, {planner.splits} splits, {share:.0%} code"
            yield Case(source, title, code.pieces, code.data_bytes, compiled_size(model, code, board, cache))


def pieces_of(cases):
    return sorted({piece for case in cases for piece in case.pieces})


def fit(cases, pieces, prior):
    counts = np.array([[case.pieces[piece] for piece in pieces] for case in cases], float)
    weights = np.array([(RANDOM_WEIGHT if case.source == RANDOM else 1) / case.flash for case in cases])
    needed = np.array([(case.flash - case.data) * MARGIN + SPARE_BYTES for case in cases])
    sizes = np.array([case.flash - case.data for case in cases])
    trust = np.array([0.4 if case.source == RANDOM else 1 for case in cases]) / (sizes + 100)
    ridge = prior.weight * np.eye(len(pieces))
    wanted = np.r_[sizes * trust, np.full(len(pieces), prior.weight * prior.usual)]
    usual, _ = nnls(np.vstack([counts * trust[:, None], ridge]), wanted, maxiter=9999)
    floors = np.where(counts.any(axis=0), FLOOR * usual, prior.unseen)
    prices = linprog(weights @ counts, -counts, -needed, bounds=[(floor, None) for floor in floors]).x
    return dict(zip(pieces, np.ceil(100 * prices) / 100))


def excess(case, prices):
    return (sum(prices[piece] * count for piece, count in case.pieces.items()) + case.data) / case.flash - 1


def report(name, cases, prior):
    pieces = pieces_of(cases)
    found = []
    for source in {case.source for case in cases} - {RANDOM}:
        prices = fit([case for case in cases if case.source != source], pieces, prior)
        found += [(excess(case, prices), case.flash) for case in cases if case.source == source]
    for least in (0, 1000):
        over = np.array([share for share, flash in found if flash >= least])
        print(
            f"{name}, {len(over)} layouts of {least}+ B: {(over < 0).sum()} under (to {over.min():+.1%}), "
            f"median {np.median(over):+.1%}, {(over <= 0.1).mean():.0%} within 10%, most {over.max():+.1%}"
        )


def write_fitted(path, title, cases, prior):
    """`cases` is by instruction set."""
    pieces = pieces_of([case for own in cases.values() for case in own])
    prices = [fit(own, pieces, prior) for own in cases.values()]
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = [[piece, *(f"{own[piece]:g}" for own in prices)] for piece in pieces]
        csv.writer(file, lineterminator="\n").writerows([[title, *cases], *rows])


def main(paths, write, cache):
    models = [(path, model) for seed, path in enumerate(paths) for model in learned_models(path, seed)]
    models += [(RANDOM, random_model(seed, trees=seed % 7 + 1, leaves=2 + seed % 31)) for seed in range(520)]
    models += [(RANDOM, random_network(seed)) for seed in range(80)]
    cases = {name: list(cases_for(models, BOARDS[board], cache)) for name, board in BOARD_FOR.items()}
    for name, own in cases.items():
        report(name, own, PRIOR)
    if write:
        write_fitted(PIECE_BYTES, "piece", cases, PRIOR)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.paths, arguments.write, arguments.cache or Path(scratch))
