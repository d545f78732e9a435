"""CPU time of each kind of reduct, and accuracy of the rule learners, on any tables.

python benchmarks/rough_sets.py reducts TABLE.csv ...    every column is read as nominal
python benchmarks/rough_sets.py rules TABLE.csv ...      a stratified 70/30 split, sized for an Uno
"""

import sys
import time
from pathlib import Path

import numpy as np

import treegen
from treegen import rough
from treegen.boards import BOARDS
from treegen.codegen import fit
from treegen.learn.options import Options
from treegen.rough.rules.aq15 import learn_aq15
from treegen.rough.rules.learner import learn_rules

JOBS = (
    rough.global_reducts,
    rough.local_reducts,
    rough.johnson_reduct,
    rough.genetic_reducts,
    rough.partial_reduct,
    rough.partial_local_reducts,
)


def timed(job, table, *arguments):
    job(table.take(slice(None, None, len(table) // 50 + 1)), *arguments)  # loads the compiled loops
    start = time.process_time()
    return job(table, *arguments), time.process_time() - start


def reducts(path):
    table = treegen.read_table(path, nominal="all")
    return [f"{job.__name__} {1000 * timed(job, table)[1]:.1f} ms" for job in JOBS]


def rules(path):
    from sklearn.model_selection import train_test_split

    table = treegen.read_table(path)
    parts = train_test_split(np.arange(len(table)), test_size=0.3, random_state=0, stratify=table.y)
    train, test = map(table.take, parts)
    for learn in (learn_rules, learn_aq15):
        model, seconds = timed(learn, train, Options())
        accuracy, flash = (model.answers(test.x) == test.y).mean(), fit.smallest(model, BOARDS["uno"]).flash
        yield f"{model.kind} {accuracy:.1%} ({model.size_text}, {flash:,} B, {seconds:.1f} s)"


if __name__ == "__main__":
    measure = {"reducts": reducts, "rules": rules}[sys.argv[1]]
    for path in sys.argv[2:]:
        print(Path(path).stem, *measure(path), sep="  ", flush=True)
