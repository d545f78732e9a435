"""One scikit-learn forest, exported by treegen, emlearn and micromlgen, on a simulated chip.

    python -m benchmarks.generated_code [--chip CHIP] [--trees N] [--leaves N] DATA.csv...

A table has a header and numbers, with the class last. Needs `pip install '.[benchmarks]'`.
"""

import argparse
import copy
import re
import tempfile
from dataclasses import replace
from pathlib import Path

import emlearn
import micromlgen
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

import treegen
from tests.meters import avr
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.data.input_types import INPUT_TYPES
from treegen.device.simulate import cores

MODES = ("speed", "balanced", "size")
ROWS = 300
BOARD_FOR = {"cortex-m0plus": "pico", "cortex-m4f": "nano33ble", "rv32": "esp32-c3-devkitm-1"}
# The Uno's core and timing, with room for the peers. treegen still keeps to what an Uno can address.
MCU = "atmega1284p"
AVR_BOARD = replace(BOARDS["uno"], flash=65536, ram=16384)


def narrowest_type(x):
    for kind in (INPUT_TYPES["uint8"], INPUT_TYPES["int16"]):
        if (x == x.round()).all() and kind.low <= x.min() and x.max() <= kind.high:
            return kind
    return INPUT_TYPES["float"]


def peers(forest, kind, width):
    """Each peer's source, call and input type, at its best correct settings."""
    exact = copy.deepcopy(forest)
    for tree in exact.estimators_ if not kind.is_float else ():
        tree.tree_.threshold[:] = np.floor(tree.tree_.threshold) + 1  # emlearn compares with <
    inline = emlearn.convert(exact, method="inline", dtype=kind.ctype).save(name="m")
    yield inline, f"m_predict(x, {width})", kind
    port = micromlgen.port(forest).replace("#include <cstdarg>", "#include <stdint.h>")
    yield port + "\nEloquent::ML::Port::RandomForest m;", "m.predict(x)", INPUT_TYPES["float"]


def meter(chip, source, call, kind, rows):
    """Return the flash, the mean time and the answers."""
    rows = rows.astype(kind.dtype, order="C")
    include = [f"-I{emlearn.includedir}"]
    if chip != "avr":
        with tempfile.TemporaryDirectory() as folder:
            header = Path(folder, "m.h")
            wrapper = f"static inline int classify({kind.ctype} *x) {{ return {call}; }}\n"
            source = re.sub(r"#include <eml_\w+\.h>", "", source)  # its inline code needs none of them
            header.write_text(f"#include <stdint.h>\nnamespace {{\n{source}\n}}\n{wrapper}", encoding="utf-8")
            found = cores.measure(BOARDS[BOARD_FOR[chip]].core, header, "classify", rows)
        return found.flash, found.instructions.mean(), found.answers
    try:
        build = avr.measure(source, call, kind.ctype, rows, MCU, [*avr.ARDUINO_FLAGS, *include])
    except RuntimeError:  # too big even for this chip
        return np.inf, np.inf, None
    return build.flash, build.runs[0].cycles.mean(), build.runs[0].results


def compare(path, options):
    table = pd.read_csv(path)
    x, y = table.iloc[:, :-1].to_numpy("f4"), pd.factorize(table.iloc[:, -1], sort=True)[0]
    kind = narrowest_type(x)
    x_train, x_test, y_train, _ = train_test_split(x, y, test_size=0.3, random_state=0, stratify=y)
    forest = RandomForestClassifier(options.trees, max_leaf_nodes=options.leaves, random_state=0)
    forest.fit(x_train, y_train)
    rows = x_test[:ROWS]
    flash, time = np.min(
        [meter(options.chip, *peer, rows)[:2] for peer in peers(forest, kind, x.shape[1])], 0
    )
    model = treegen.from_sklearn(forest, name="m", input_type=kind.name, vote=options.vote)
    cells, ratios = [Path(path).stem, kind.name, f"{flash:,.0f} / {time:,.0f}"], []
    for mode in MODES:
        board = AVR_BOARD if options.chip == "avr" else BOARDS[BOARD_FOR[options.chip]]
        header = render_header(model, board, mode)
        our_flash, our_time, answers = meter(options.chip, header.text, "m_predict(x)", kind, rows)
        assert (np.ravel(answers) == model.answers(rows)).all(), "the chip disagrees with the host"
        cells.append(f"{our_flash:,} / {our_time:,.0f}")
        ratios.append((flash / our_flash, time / our_time))
    print("|", " | ".join(cells), "|", flush=True)
    return ratios


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--chip", default="avr", choices=["avr", *BOARD_FOR])
    parser.add_argument("--trees", type=int, default=10)
    parser.add_argument("--leaves", type=int, default=64)
    parser.add_argument("--vote", default="hard", choices=["hard", "soft"], help="the peers' is always hard")
    options = parser.parse_args()
    print(f"Bytes / mean {'cycles' if options.chip == 'avr' else 'instructions'}\n")
    print("| Table | Inputs | Best peer |", " | ".join(MODES), "|\n" + "|---" * 6 + "|")
    means = np.exp(np.log([compare(path, options) for path in options.tables]).mean(axis=0))
    print("| Times better, geometric mean | | |", " | ".join(f"{a:.2f} / {b:.2f}" for a, b in means), "|")


if __name__ == "__main__":
    main()
