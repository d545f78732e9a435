"""CPU time of read_table against pandas.read_csv: python benchmarks/loading.py [CSV ...]

Without arguments it makes four tables of a million rows, and also times a folder of 2,000 small files.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from treegen import read_table

ROWS = 1_000_000


def made_tables(folder):
    rng = np.random.default_rng(0)
    words = np.array(["walk", "run", "sit", "stand", "lie"])
    columns = {
        "whole": lambda at: rng.integers(1024, size=ROWS),
        "real": lambda at: rng.normal(size=ROWS).round(3),
        "nominal": lambda at: rng.choice(words, ROWS),
        "mixed": lambda at: columns[("whole", "real", "nominal")[at % 3]](at),
    }
    for name, column in columns.items():
        frame = pd.DataFrame({f"f{at}": column(at) for at in range(10)})
        frame["label"] = rng.integers(5, size=ROWS) if name == "whole" else rng.choice(words, ROWS)
        frame.to_csv(path := Path(folder) / f"{name}.csv", index=False)
        yield path


def made_folder(folder):
    rng = np.random.default_rng(0)
    folder.mkdir()
    for at in range(2000):
        rows = np.c_[np.arange(100) * 20, rng.normal(size=(100, 6))]
        path = folder / f"{('walk', 'run', 'sit')[at % 3]}_{at}.csv"
        np.savetxt(path, rows, ["%d", *["%.3f"] * 6], ",", header="timestamp,ax,ay,az,gx,gy,gz", comments="")
    return folder


def seconds(read, path):
    start = time.process_time()
    read(path)
    return time.process_time() - start


with tempfile.TemporaryDirectory() as scratch:
    for table in map(Path, sys.argv[1:] or made_tables(scratch)):
        theirs, ours = np.min(
            [[seconds(pd.read_csv, table), seconds(read_table, table)] for _ in range(5)], axis=0
        )
        print(f"{table.name}: pandas {theirs:.3f} s, treegen {ours:.3f} s, ratio {ours / theirs:.2f}")
    if not sys.argv[1:]:
        print(f"2,000 files of 100 rows: {seconds(read_table, made_folder(Path(scratch) / 'takes')):.2f} s")
