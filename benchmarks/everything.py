"""Time every command and public Python call, from process start: python benchmarks/everything.py [PATTERN]

Prints a Markdown table of CPU seconds, wall seconds and peak memory. Needs Linux or macOS.
"""

import argparse
import math
import os
import random
import re
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

SHAPES = {"tiny": (14, 4), "usual": (2000, 12), "10x rows": (20_000, 12), "10x columns": (2000, 120)}
LEARNERS = ("id3", "tree", "forest", "boost", "rules", "aq15", "nearest")
FIRST_RUN = "first run: "  # such a case starts with no compiled kernels

PRELUDE = "import logging, treegen\nlogging.basicConfig()\nlogging.getLogger('treegen').setLevel('INFO')\n"
TABLE = "table = treegen.read_table('data.csv')\n"
CUT = TABLE + "from treegen import rough\ntable = rough.apply_cuts(table, rough.find_cuts(table))\n"
FOREST = TABLE + "from sklearn.ensemble import RandomForestClassifier as Forest\n"
FITTED = TABLE + "import joblib\nforest = joblib.load('sklearn.joblib')\n"
BATCH = "x = table.x[[at % len(table.x) for at in range(200_000)]]\n"


class Case(NamedTuple):
    job: str  # a command line, or Python
    needs: str | None = None  # the case that writes its input


CASES = {
    "--help": Case("treegen --help"),
    "doctor": Case("treegen doctor"),
    "inspect": Case("treegen inspect data.csv"),
    **{f"train {kind}": Case(f"treegen train data.csv -o {kind}.json --model {kind}") for kind in LEARNERS},
    "train --flash 2k": Case("treegen train data.csv -o auto.json --flash 2k"),
    "train --unknown": Case("treegen train data.csv -o unknown.json --unknown 0.1"),
    "train --task anomaly": Case("treegen train data.csv -o anomaly.json --task anomaly --normal a"),
    "inspect a folder": Case("treegen inspect takes"),
    "train --window": Case("treegen train takes -o window.json --window 32"),
    "train --window auto": Case("treegen train takes -o length.json --window auto"),
    "train --window --flash 8k": Case("treegen train takes -o signal.json --window 32 --flash 8k"),
    "train --window --smooth": Case("treegen train takes -o smooth.json --window 32 --smooth 3"),
    "train --window --task anomaly": Case("treegen train takes/a -o alarm.json --window 32 --task anomaly"),
    "train --events": Case("treegen train takes -o events.json --events"),
    **{
        f"{FIRST_RUN}{kind}": Case(f"treegen train data.csv -o first.json --model {kind}")
        for kind in (*LEARNERS, "auto")
    },
    "predict tree": Case("treegen predict tree.json data.csv", "train tree"),
    "predict forest": Case("treegen predict forest.json data.csv", "train forest"),
    "predict rules": Case("treegen predict rules.json data.csv", "train rules"),
    "predict --scores": Case("treegen predict anomaly.json data.csv --scores", "train --task anomaly"),
    "predict windows": Case("treegen predict window.json takes", "train --window"),
    **{
        f"generate --format {kind}": Case(
            f"treegen generate forest.json -o {path} --format {kind}", "train forest"
        )
        for kind, path in (("header", "forest.h"), ("library", "library"), ("micropython", "forest.py"))
    },
    "generate tree": Case("treegen generate tree.json -o tree", "train tree"),
    "generate forest": Case("treegen generate forest.json -o forest", "train forest"),
    "generate boost": Case("treegen generate boost.json -o boost", "train boost"),
    "generate rules": Case("treegen generate rules.json -o rules", "train rules"),
    "flash (build only)": Case("treegen flash tree", "generate tree"),
    "validate tree": Case("treegen validate tree", "generate tree"),
    "validate forest": Case("treegen validate forest", "generate forest"),
    "validate micropython": Case("treegen validate forest.py", "generate --format micropython"),
    "run": Case("treegen run data.csv -o run"),
    "run --board pico": Case("treegen run data.csv -o pico --board pico"),
    "run --window": Case("treegen run takes -o windows --window 32"),
    "report": Case("treegen report forest.json -o forest.html", "train forest"),
    "boards": Case("treegen boards"),
    "capture": Case(
        "treegen capture -o captured.csv --label a --pins A0 --rate 200 --rows 50 --simulate pins.csv"
    ),
    "plot": Case("treegen plot forest.json -o forest.png", "train forest"),
    "explain": Case("treegen explain forest.json data.csv --row 3", "train forest"),
    "explain --working": Case("treegen explain tree.json --working data.csv", "train tree"),
    "evaluate": Case("treegen evaluate data.csv --model tree"),
    "import": Case("treegen import lightgbm.txt -o imported.json", "LightGBM's fit"),
    "discretize": Case("treegen discretize data.csv"),
    "reducts": Case("treegen reducts data.csv"),
    "reducts johnson": Case("treegen reducts data.csv --method johnson"),
    "reducts genetic": Case("treegen reducts data.csv --method genetic"),
    "membrane --predict": Case("treegen membrane tree.json --predict data.csv", "train tree"),
    "membrane --learn": Case("treegen membrane data.csv --learn entropic -o learned.json"),
    "read_table": Case(TABLE),
    "train, save": Case(TABLE + "treegen.train(table).save('saved.json')"),
    "load, predict": Case(TABLE + "treegen.load('forest.json').predict(table)", "train forest"),
    "write_project, validate": Case(
        "treegen.validate(treegen.write_project(treegen.load('tree.json'), 'written').folder)", "train tree"
    ),
    "generate()": Case("treegen.generate(treegen.load('tree.json'), 'tree.h')", "train tree"),
    "report()": Case("treegen.load('tree.json').report('tree.html')", "train tree"),
    "evaluate()": Case(TABLE + "treegen.evaluate(table, ['id3'], folds=3)"),
    "DecisionTree": Case(
        TABLE + "columns, levels = (table.x > table.x.mean(0)).T.astype(int).tolist(), ['low', 'high']\n"
        "names = [column.name for column in table.schema.inputs]\n"
        "treegen.DecisionTree('m', table.y, list('abcd'), columns, names, [levels] * len(names))"
    ),
    "ForestClassifier": Case(TABLE + "treegen.ForestClassifier(100, n_jobs=1).fit(table.x, table.y)"),
    "BoostRegressor": Case(TABLE + "treegen.BoostRegressor().fit(table.x[:, 1:], table.x[:, 0])"),
    "Discretizer": Case(TABLE + "treegen.Discretizer().fit_transform(table.x, table.y)"),
    "ReductSelector": Case(CUT + "treegen.ReductSelector().fit_transform(table.x, table.y)"),
    "local_reducts": Case(CUT + "rough.local_reducts(table)"),
    "scikit-learn's fit": Case(
        FOREST + "import joblib\njoblib.dump(Forest(random_state=0).fit(table.x, table.y), 'sklearn.joblib')"
    ),
    "from_sklearn": Case(FITTED + "treegen.from_sklearn(forest).save('sklearn.json')", "scikit-learn's fit"),
    "200,000 rows: ours": Case(TABLE + BATCH + "treegen.load('sklearn.json').predict(x)", "from_sklearn"),
    "200,000 rows: scikit-learn's": Case(FITTED + BATCH + "forest.predict(x)", "scikit-learn's fit"),
    "LightGBM's fit": Case(
        TABLE + "from lightgbm import LGBMClassifier as Booster\n"
        "Booster(n_jobs=1, min_child_samples=2).fit(table.x, table.y).booster_.save_model('lightgbm.txt')"
    ),
}


def write_tables(folder, rows, columns, seed):
    """Readings, real numbers and words in turn. Four columns decide the class; one label in 20 is noise."""
    draw = random.Random(seed)
    words = ("north", "east", "south", "west")
    lines = []
    for _ in range(rows):
        z = [draw.gauss(0, 1) for _ in range(columns)]
        cells = [
            (str(round(512 + 100 * v)), f"{v:.2f}", words[math.floor(v) % 4])[at % 3]
            for at, v in enumerate(z)
        ]
        label = 2 * (z[0] + z[1] > 0) + ((z[2] > 0) != (z[3] > 0.5))
        lines.append([*cells, "abcd"[draw.randrange(4) if draw.random() < 0.05 else label]])
    head = [*(f"x{at}" for at in range(columns)), "label"]
    pins = [["A0"], *(line[:1] for line in lines)]
    for name, table in (("data", [head, *lines]), ("pins", pins)):
        (folder / f"{name}.csv").write_text("".join(",".join(line) + "\n" for line in table), "utf-8")


def write_recordings(folder, rows, columns, seed):
    """Write a folder a class, with a file a gesture: a burst at the class's own frequency, in noise."""
    draw = random.Random(seed)
    channels = min(12, max(1, columns // 4))
    head = ",".join(f"c{at}" for at in range(channels))
    for take in range(max(20, rows // 20)):
        label = take % 4
        lines = [head]
        for at in range(100):
            wave = 300 * math.sin(math.pi * at / 100) ** 4 * math.sin(at * (label + 1) / 5)
            lines.append(",".join(str(round(draw.gauss(wave, 20))) for _ in range(channels)))
        path = folder / "takes" / "abcd"[label] / f"{take}.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n", "utf-8")


def measure(name, folder, limit, warm_up=True):
    """Run a case in a new process. Its CPU time includes the processes that it starts and waits for."""
    job = CASES[name].job
    is_command = job.startswith("treegen ")
    arguments = ["-m", *shlex.split(job)] if is_command else ["-c", PRELUDE + job]
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile("w+", encoding="utf-8") as messages:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            env=os.environ | ({"NUMBA_CACHE_DIR": empty} if name.startswith(FIRST_RUN) else {}),
            stdout=subprocess.DEVNULL,
            stderr=messages,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        messages.seek(0)
        said = messages.read()
    if "Compiling" in said and warm_up and not name.startswith(FIRST_RUN):
        return measure(name, folder, limit, warm_up=False)
    if status:
        print(f"{name}, {folder.name}:", *said.splitlines()[-1:], file=sys.stderr)
    refused = process.returncode == 2 or "TooManyReducts" in said
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    ending = ", refused" if refused else ", stopped" if process.returncode < 0 else ", failed" * bool(status)
    return usage.ru_utime + usage.ru_stime, wall, megabytes, ending


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression that picks cases")
    parser.add_argument("--tables", default="", metavar="PATTERN", help=f"picks from: {', '.join(SHAPES)}")
    parser.add_argument("--repeats", type=int, default=1, help="the least CPU time counts")
    parser.add_argument("--limit", type=int, default=120, help="CPU seconds at which a process is stopped")
    parser.add_argument("--seed", type=int, default=0, help="another seed makes other tables")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the tables and models here")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    shapes = [shape for shape in SHAPES if re.search(options.tables, shape)]
    done = set()

    def run(name, folder, repeats):
        if (needs := CASES[name].needs) and (needs, folder) not in done:
            run(needs, folder, 1)
        done.add((name, folder))
        return min(measure(name, folder, options.limit) for _ in range(repeats))

    with tempfile.TemporaryDirectory() as scratch:
        folders = [(options.keep or Path(scratch)) / shape.replace(" ", "-") for shape in shapes]
        for shape, folder in zip(shapes, folders):
            folder.mkdir(parents=True, exist_ok=True)
            write_tables(folder, *SHAPES[shape], options.seed)
            write_recordings(folder, *SHAPES[shape], options.seed)
        print("| CPU s (wall s), MB |", " | ".join(shapes), "|\n|---|" + "---|" * len(shapes))
        for name in filter(re.compile(options.pattern).search, CASES):
            cells = ("{:.2f} ({:.1f}), {:.0f}{}".format(*run(name, at, options.repeats)) for at in folders)
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
