"""Training speed: python benchmarks/training.py [CSV ...]

Times a forest of 100 trees against scikit-learn's on each table, whose columns must be numbers, and
on two made tables of binary columns. Then times one tree on a million rows.
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

import treegen
from treegen.data.read.tables import table_from

SEEDS = range(3)


def tables(paths):
    for path in paths:
        table = treegen.read_table(path)
        yield Path(path).stem, table.x, table.y
    random = np.random.default_rng(0)
    for rows, columns, share in ((4000, 180, 0.25), (7000, 800, 0.15)):
        x = (random.random((rows, columns)) < share).astype("f4")
        yield f"binary {columns}", x, x[:, :12].sum(axis=1) + random.normal(0, 0.5, rows) > 12 * share


def race(name, x, y, jobs):
    x, x_test, y, y_test = train_test_split(x, y, test_size=0.3, random_state=0, stratify=y)
    results = []
    for forest in (treegen.ForestClassifier, RandomForestClassifier):
        seconds, scores = [], []
        for seed in SEEDS:
            started = time.perf_counter()
            fitted = forest(100, n_jobs=jobs, random_state=seed).fit(x, y)
            seconds.append(time.perf_counter() - started)
            scores.append(fitted.score(x_test, y_test))
        results.append((min(seconds), np.mean(scores)))
    (ours, our_score), (theirs, their_score) = results
    print(
        f"{name:14} {jobs} jobs: {ours:.2f} s against {theirs:.2f} s ({theirs / ours:.1f}x), "
        f"{our_score:.2%} against {their_score:.2%}"
    )


def million_rows():
    random = np.random.default_rng(0)
    x = random.standard_normal((1_000_000, 20), "f4")
    y = (x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + x[:, 3:8].sum(axis=1) / 2 + x[:, 19] > 0) ^ (
        random.random(len(x)) < 0.05
    )
    table = table_from(x, y)
    started = time.perf_counter()
    model = treegen.train(table, "tree", holdout=0)
    seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"a million rows: {model.size_text} in {seconds:.1f} s; the process peaked at {peak / 1024:.0f} MB")


if __name__ == "__main__":
    for table in tables(sys.argv[1:]):
        for jobs in (1, 2):
            race(*table, jobs)
    million_rows()
