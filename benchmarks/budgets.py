"""Held-out error by flash budget, for each learner: python benchmarks/budgets.py CSV ..."""

import sys
import time
from pathlib import Path

import treegen
from treegen.boards import BOARDS
from treegen.codegen.fit import smallest
from treegen.model.quality import assess

BUDGETS = (2048, 4096, 8192, 28672)

if __name__ == "__main__":
    for path in sys.argv[1:]:
        table = treegen.read_table(path)
        for budget in BUDGETS:
            results = []
            for kind in ("tree", "forest", "boost", "auto"):
                started = time.perf_counter()
                model = treegen.train(table, kind, holdout=0.3, flash=budget)
                seconds, quality = time.perf_counter() - started, assess(model, model.holdout)
                error = f"{1 - quality.accuracy:.2%}" if table.schema.classes else f"{quality.rmse:.4g}"
                results.append(f"{kind} {error} in {smallest(model, BOARDS['uno']).flash} B, {seconds:.0f} s")
            print(f"{Path(path).stem} {budget} B:", "; ".join(results), flush=True)
