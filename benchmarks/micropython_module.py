"""Heap and speed of treegen's MicroPython module against m2cgen's Python, on the same forest.

    python benchmarks/micropython_module.py TABLE.csv ...

The last column is the class. TREEGEN_MICROPYTHON can name the interpreter.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import m2cgen
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import treegen

TRAINING_ROWS = 3000
TIMED_ROWS = 100
# Heap is what an import keeps. Time is the best of many short passes, which a busy computer does not spoil.
RUNNER = """
import gc, sys, time
gc.collect()
before = gc.mem_alloc()
module = __import__(sys.argv[1])
gc.collect()
heap = gc.mem_alloc() - before
function = getattr(module, sys.argv[2])
from rows import rows
passes = []
for _ in range(40):
    gc.collect()
    start = time.ticks_us()
    for row in rows:
        function(row)
    passes.append(time.ticks_diff(time.ticks_us(), start))
print(heap, min(passes) / len(rows))
"""
FORESTS = {
    "10 trees, depth 6": RandomForestClassifier(10, max_depth=6, random_state=0),
    "10 trees, depth 12": RandomForestClassifier(10, max_depth=12, random_state=0),
    "30 trees, 64 leaves": RandomForestClassifier(30, max_leaf_nodes=64, random_state=0),
    "regressor, 10 trees, depth 8": RandomForestRegressor(10, max_depth=8, max_features=0.3, random_state=0),
}


def measure(folder: Path, module: str, function: str) -> np.ndarray:
    command = [
        os.environ.get("TREEGEN_MICROPYTHON", "micropython"),
        "-X",
        "heapsize=64M",
        "run.py",
        module,
        function,
    ]
    done = subprocess.run(command, cwd=folder, text=True, capture_output=True)
    if done.returncode:
        print(f"{module}: {(done.stdout + done.stderr).strip()[-60:]}", file=sys.stderr)
        return np.full(2, np.nan)
    return np.array(done.stdout.split(), float)


def compare(path: Path, folder: Path) -> None:
    table = pd.read_csv(path).dropna().sample(frac=1, random_state=0)
    x = table.iloc[:, :-1].select_dtypes("number").to_numpy()
    y = pd.factorize(table.iloc[:, -1])[0]
    (folder / "rows.py").write_text(f"rows = {x[-TIMED_ROWS:].tolist()}")
    for title, forest in FORESTS.items():
        target = y if hasattr(forest, "predict_proba") else y + x[:, 0] / x[:, 0].std()
        forest.fit(x[:TRAINING_ROWS], target[:TRAINING_ROWS])
        (folder / "theirs.py").write_text(m2cgen.export_to_python(forest))
        treegen.generate(treegen.from_sklearn(forest), folder / "ours.py")
        ours = measure(folder, "ours", "predict")
        less_heap, faster = measure(folder, "theirs", "score") / ours
        print(
            f"| {path.stem} | {title} | {ours[0]:,.0f} | {less_heap:.1f}x | {ours[1]:.1f} | {faster:.2f}x |"
        )


if __name__ == "__main__":
    print("| Table | Forest | Heap, bytes | Less than m2cgen | µs | Faster than m2cgen |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "run.py").write_text(RUNNER)
        for name in sys.argv[1:]:
            compare(Path(name), Path(scratch))
