"""CPU seconds to draw models that fill a Mega, and to classify rows in a P system.

python benchmarks/pictures_and_membranes.py DATA.csv
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import treegen
from treegen.membrane import translate
from treegen.views.plot import Request


def timed(title, function, *arguments):
    start = time.process_time()
    function(*arguments)
    print(f"{time.process_time() - start:6.2f} s  {title}", flush=True)


def load_and_draw(model_file, view, path):
    Request(treegen.load(model_file), **view).picture(path)


def main(data, folder):
    table = treegen.read_table(data)
    models = {
        "forest": treegen.train(table, "forest", board="megaatmega2560", ntree=100),
        "tree": treegen.train(table, "tree", board="megaatmega2560", prune=False),
    }
    for name, model in models.items():
        model.save(model_file := folder / f"{name}.json")
        print(repr(model))
        for view in {}, {"depth": 7}, {"show": "importance"}, {"show": "confusion"}:
            for kind in "png", "svg", "pdf":
                timed(
                    f"{view or 'default'}, {kind}",
                    load_and_draw,
                    model_file,
                    view,
                    folder / f"picture.{kind}",
                )

    tree = treegen.train(table, "tree", max_leaves=150, prune=False)
    x = table.x[np.arange(3000) % len(table)]
    timed(
        f"3,000 rows through a {len(tree.trees[0])}-node tree's P system", lambda: translate(tree).answers(x)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
