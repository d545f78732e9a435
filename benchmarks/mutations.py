"""The share of one-leaf and one-threshold edits that `validate` catches by its probe rows alone.

An edit counts if any row is known on which it changes the answer: among the table's rows, the probe rows,
or 20,000 rows drawn around the edited node. It is caught if the answer changes on a probe row; no held-out
row and no score is used. With --compile N, the first N edits of each model are also generated in each layout,
put in the unedited model's project under its hash, and given to `validate`.

    python benchmarks/mutations.py TABLE.csv... [--compile 2]
"""

import argparse
import logging
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

import treegen
from treegen.codegen import MODES
from treegen.codegen.header.assemble import render_header
from treegen.codegen.probes.deciding import deciding_rows
from treegen.codegen.probes.goals import coded, find_goals
from treegen.codegen.probes.rows import probe_rows
from treegen.errors import InputError
from treegen.model.file import fingerprint
from treegen.model.predictor import totals
from treegen.model.tree import LEAF

LEARNERS = {
    "tree": {},
    "id3": {},
    "forest": {"ntree": 9},
    "big-forest": {"ntree": 60, "board": "esp32dev"},
    "soft-forest": {"n_estimators": 20, "max_leaf_nodes": 100, "min_samples_leaf": 3},  # scikit-learn's
    "boost": {"flash": 4096},
    "rules": {},
    "aq15": {},
    "auto": {"flash": 2048, "time": 20},
}
DRAWN_ROWS = 20_000


def learn(table, learner):
    if learner == "soft-forest":
        forest = RandomForestClassifier(random_state=0, **LEARNERS[learner])
        return treegen.from_sklearn(forest.fit(np.nan_to_num(table.x), table.y), name="m")
    return treegen.train(table, learner.removeprefix("big-"), name="m", **LEARNERS[learner])


def edit_leaf(tree, leaf, rng):
    """The leaf votes for another class or, if its tree scores just one, takes another leaf's value."""
    scores = tree.scores.copy()
    if np.count_nonzero(scores[tree.leaves].any(axis=0)) > 1:
        scores[leaf] = np.roll(scores[leaf], rng.integers(1, scores.shape[1]))
    else:
        scores[leaf] = scores[rng.choice(tree.leaves)]
    return replace(tree, scores=scores)


def edit_threshold(model, tree, node, rng):
    """The smallest edit there is: one step of the input type, or one level changing sides."""
    if node in tree.levels:
        level = int(rng.integers(len(model.schema.inputs[tree.feature[node]].levels)))
        return replace(tree, levels={**tree.levels, node: tree.levels[node] ^ {level}})
    thresholds, way = tree.threshold.copy(), rng.choice([-1, 1])
    if model.input_type.is_float and tree.feature[node] < len(model.schema.inputs):
        thresholds[node] = np.nextafter(np.float32(thresholds[node]), np.float32(way * np.inf))
    else:
        thresholds[node] += way
    return replace(tree, threshold=thresholds)


def rows_around(goals, x, rng):
    """Rows of the table, mixed with each other and moved into the goals' boxes."""
    found = []
    for goal in goals:
        shape = (DRAWN_ROWS // len(goals), x.shape[1])
        mixed = np.take_along_axis(x, rng.integers(len(x), size=shape), axis=0)
        rows = np.where(rng.random(shape) < rng.random((len(mixed), 1)), mixed, rng.choice(x, len(mixed)))
        for column, (low, high) in goal.example.items():
            rows[:, column] = rows[:, column].clip(low, high)
        found.append(coded(rows))
    return np.concatenate(found)


def changes(model, at, tree, x):
    """Whether tree number `at` becoming `tree` changes the answer on any row."""
    old, new = (totals(replace(model, trees=(one,)), x) for one in (model.trees[at], tree))
    rows = (old != new).any(axis=1)
    before = totals(model, x[rows])
    return bool((model.task.answers(before) != model.task.answers(before + (new - old)[rows])).any())


def compiled(model, edits):
    """How many edits, over the layouts that fit, fail `validate` on probe rows, and how many were tried."""
    failed = tried = 0
    for mode in MODES:
        with tempfile.TemporaryDirectory() as folder:
            for at, tree in edits:
                mutant = replace(model, trees=(*model.trees[:at], tree, *model.trees[at + 1 :]))
                try:
                    project = treegen.write_project(model, folder, "megaatmega2560", mode, force=True)
                    text = render_header(mutant, project.board, mode).text
                except InputError:
                    break
                project.header.write_text(text.replace(*(f"{fingerprint(m):08x}" for m in (mutant, model))))
                failed += treegen.validate(folder).probe_mismatches > 0
                tried += 1
    return failed, tried


def measure(model, x, count, compile_count):
    rng = np.random.default_rng(1)
    began = time.process_time()
    plain = probe_rows(model)
    probes = np.concatenate([plain, deciding_rows(model)])
    seconds = time.process_time() - began
    goals = list(find_goals(model))
    report, caught_edits = [], []
    for kind in ("leaf", "threshold"):
        at_leaves = [goal for goal in goals if model.trees[goal.tree].feature[goal.child] == LEAF]
        caught = by_plain = known = 0
        for goal in (
            pool[at]
            for pool in [at_leaves if kind == "leaf" else goals]
            for at in rng.integers(len(pool), size=count)
        ):
            tree = model.trees[goal.tree]
            if kind == "leaf":
                edited = edit_leaf(tree, goal.child, rng)
                near = [goal, goal._replace(example={c: e for c, e in goal.region.items() if c < x.shape[1]})]
            else:
                node = int(np.flatnonzero((tree.left == goal.child) | (tree.right == goal.child))[0])
                edited = edit_threshold(model, tree, node, rng)
                near = [g for g in goals if g.tree == goal.tree and goal.child in (g.child, g.sibling)]
            is_caught = changes(model, goal.tree, edited, probes)
            caught += is_caught
            by_plain += changes(model, goal.tree, edited, plain)
            known += is_caught or changes(model, goal.tree, edited, np.r_[x, rows_around(near, x, rng)])
            if is_caught and caught <= compile_count // 2:
                caught_edits.append((goal.tree, edited))
        report.append(f"{kind} {caught}/{known} (by reaching alone {by_plain})")
    if caught_edits:
        report.append("compiled {}/{}".format(*compiled(model, caught_edits)))
    return f"{model.size_text}; {len(probes):,} probes in {seconds:.1f} s; " + "; ".join(report)


def measure_network(model, x, count):
    """A weight changes by one. The edit counts if it changes an answer on the table's rows or the probes."""
    rng, network = np.random.default_rng(1), model.network
    probes = np.concatenate([probe_rows(model), deciding_rows(model)])
    rows = np.concatenate([probes, x, np.take_along_axis(x, rng.integers(len(x), size=x.shape), axis=0)])
    answers = model.answers(rows)
    places = [
        (at, part, number, term)
        for at, stage in enumerate(network.stages)
        for part in ("hidden", "totals")
        for number, unit in enumerate(getattr(stage, part))
        for term in range(len(unit.weights))
    ]
    caught = known = 0
    for at, part, number, term in (places[pick] for pick in rng.integers(len(places), size=count)):
        stages = list(network.stages)
        units = list(getattr(stages[at], part))
        weights = list(units[number].weights)
        weights[term] -= int(np.sign(weights[term]))
        units[number] = units[number]._replace(weights=tuple(weights))
        stages[at] = stages[at]._replace(**{part: tuple(units)})
        differs = replace(model, network=replace(network, stages=tuple(stages))).answers(rows) != answers
        caught += differs[: len(probes)].any()
        known += differs.any()
    return f"{model.size_text}; {len(probes):,} probes; weight {caught}/{known}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--learners", default=",".join(LEARNERS))
    parser.add_argument("--edits", type=int, default=100, help="of each kind, for each model")
    parser.add_argument("--rows", type=int, default=3000, help="to learn from")
    parser.add_argument("--compile", type=int, default=0, metavar="N")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    for path in options.tables:
        table = treegen.read_table(path)
        table = table.take(np.random.default_rng(0).permutation(len(table))[: options.rows])
        for learner in options.learners.split(","):
            try:
                model = learn(table, learner)
            except InputError as error:
                print(f"{path.stem} {learner}: {error}")
                continue
            x = np.nan_to_num(table.x).astype(model.input_type.dtype).astype("f8")
            if model.network:
                found = measure_network(model, x, options.edits)
            else:
                found = measure(model, x, options.edits, options.compile)
            print(f"{path.stem} {learner}: {found}", flush=True)


if __name__ == "__main__":
    main()
