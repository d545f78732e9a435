"""Checking a MicroPython module against the host, on this computer's MicroPython interpreter."""

from __future__ import annotations

import ast
import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from treegen.codegen.probes.deciding import deciding_rows
from treegen.codegen.probes.rows import probe_rows
from treegen.codegen.python_module import ANY_BOARD
from treegen.data.input_types import to_board
from treegen.data.splits.stretches import runs
from treegen.data.table import Table
from treegen.device.export.noise import Noise
from treegen.device.export.single_file import is_as_generated
from treegen.device.link.streaming import with_probes
from treegen.device.validate.mismatches import first_mismatches
from treegen.device.validate.result import Outcome, Validation
from treegen.device.validate.rows import users_rows
from treegen.device.validate.stages import answer_streams, sample_streams
from treegen.errors import DeviceError, InputError
from treegen.files import bundled
from treegen.model.file import FORMAT, fingerprint, load
from treegen.model.model import Model
from treegen.model.quality import assess
from treegen.model.streams import pushed
from treegen.model.tasks.alarm import Alarm
from treegen.progress import log

HEAP = "512M"
ALARM_ROWS = 2000
RELEARNED_ROWS = 21
GIVE_UP = 600  # seconds


def validate_module(
    path: Path, port: object, model: Model | None, data: Any, read_options: dict[str, Any]
) -> Validation:
    """Without `model`, it is looked for beside the module and in the current folder."""
    if port:
        raise InputError("A module is checked on this computer's MicroPython, so leave --port out.")
    text = path.read_text("utf-8", errors="replace")
    if not (stamp := re.search(r"^# Model ([0-9a-f]{8})\. Layout: (\w+)", text, re.MULTILINE)):
        raise InputError(f"{path} is not a module that `treegen generate --format micropython` wrote.")
    model = model or _find_model(path, int(stamp[1], 16))
    if fingerprint(model) != int(stamp[1], 16):
        raise DeviceError(f"{path} holds another model. Generate it again, or name its own model file.")
    x, labelled, samples = users_rows(model, data, read_options)
    everything = np.concatenate([x, probe_rows(model), deciding_rows(model)])
    records = to_board(model.schema, everything, model.input_type)
    streams = _streams(model, samples)
    heap, version, constant, printed, *streamed = run_module(text, [("predict", records), *streams])
    answers = np.array(printed)
    expected = model.answers(everything)
    device = f"MicroPython {version} on this computer"
    checks = [_check_constant(model, constant, device)]
    if streams:
        checks.append(_check_streams(model, streams, streamed, device))
    if model.alarm:
        checks += _check_alarm(model.alarm, text, records[:ALARM_ROWS], device)
    return Validation(
        model=model,
        board=ANY_BOARD,
        device=device,
        simulated=True,
        rows=len(x),
        mismatches=int((answers != expected)[: len(x)].sum()),
        probe_rows=len(everything) - len(x),
        probe_mismatches=int((answers != expected)[len(x) :].sum()),
        first_mismatches=first_mismatches(model, everything, len(x), expected, answers),
        quality=assess(model, labelled, answers[: len(x)]) if labelled else None,
        optimize=stamp[2],
        model_flash=None,
        model_ram=heap,
        sketch_flash=None,
        sketch_ram=None,
        microseconds=None,
        retries=0,
        checks=tuple(checks),
        edited=() if is_as_generated(path) else (path.name,),
    )


def run_module(text: str, jobs: Sequence[tuple[str, np.ndarray]]) -> list[Any]:
    """Return the heap, version and constant, then each job's results. A job is a function and its rows."""
    places = os.pathsep.join([*os.get_exec_path(), os.path.dirname(sys.executable)])
    if not (interpreter := shutil.which(os.environ.get("TREEGEN_MICROPYTHON", "micropython"), path=places)):
        raise DeviceError(
            "Checking a module needs the `micropython` program. Install it with apt, Homebrew or from "
            "conda-forge, or name it in TREEGEN_MICROPYTHON."
        )
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(bundled("firmware") / "micropython_runner.py", folder)
        Path(folder, "model_under_test.py").write_text(text, "utf-8")
        Path(folder, "jobs").write_text("".join(f"{name} {_layout(records)}\n" for name, records in jobs))
        for number, (_, records) in enumerate(jobs):
            Path(folder, str(number)).write_bytes(records.tobytes())
        command = [
            os.path.abspath(interpreter),
            "-X",
            f"heapsize={HEAP}",
            "micropython_runner.py",
        ]
        try:
            done = subprocess.run(
                command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace", timeout=GIVE_UP
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise DeviceError(f"MicroPython did not run the module: {error}.") from None
    if done.returncode:
        reason = (done.stdout + done.stderr).strip().rpartition("\n")[2]
        raise DeviceError(f"The module failed under MicroPython: {reason}. Generate it again.")
    try:
        return [ast.literal_eval(line) for line in done.stdout.split("\n")[:-1]]
    except (SyntaxError, ValueError):
        raise DeviceError("The module printed or answered something unexpected. Generate it again.") from None


def _layout(records: np.ndarray) -> str:
    return f"<{records.shape[1]}{records.dtype.char.replace('l', 'i')}"


def _streams(model: Model, samples: Table | None) -> list[tuple[str, np.ndarray]]:
    """Return jobs for `push`, with the user's recordings and made-up ones, or else for any `smooth`."""
    if not (window := model.window):
        answers = answer_streams(model) if model.schema.smooth else []
        return [("smooth", stream.astype("<i4")[:, None]) for stream in answers]
    probed = with_probes(window, model.schema, samples)
    parts = [probed.x[start:end] for start, end in runs(probed)]
    parts += [Noise(window).samples(), *sample_streams(model, samples)]
    return [("push", part.astype(window.sample_type.dtype)) for part in parts]


def _check_streams(
    model: Model, jobs: list[tuple[str, np.ndarray]], results: list[list[Any]], device: str
) -> Outcome:
    wrong = []
    for number, ((name, stream), found) in enumerate(zip(jobs, results), 1):
        if name == "push":
            steps, answers = pushed(model, stream.astype("f8"))
        else:
            steps = np.arange(len(stream))
            answers = model.steadied(stream[:, 0], steps == 0)
        expected = dict(zip(steps.tolist(), answers.tolist()))
        wrong += [
            f"step {at + 1:,} of stream {number} should give {expected.get(at)}"
            for at, result in enumerate(found)
            if result != expected.get(at)
        ]
    return Outcome(jobs[0][0], device, sum(map(len, results)), len(wrong), wrong[0] if wrong else None)


def _check_alarm(alarm: Alarm, text: str, records: np.ndarray, device: str) -> list[Outcome]:
    """Check a detector's score and blame, and then its answers and scores once it has relearned."""
    x = records.astype("f8")
    taught = np.resize(records, (RELEARNED_ROWS, records.shape[1]))
    normal = alarm.relearn(taught.astype("f8"))
    jobs = [("score", records), ("blame", records), ("relearn", np.array([[len(taught)]], "u1"))]
    jobs += [("predict", taught), ("predict", records), ("score", records)]
    scores, blames, _, _, *relearned = run_module(text, jobs)[3:]
    pairs = {
        "score": (scores, alarm.scores(x)),
        "blame": (blames, alarm.blame(x)),
        "relearn": (np.ravel(relearned), np.r_[normal.answers(x), normal.scores(x)]),
    }
    return [
        Outcome(title, device, len(found), int((found != expected).sum()), "it differs from the host's")
        for title, (found, expected) in pairs.items()
    ]


def _check_constant(model: Model, found: Any, device: str) -> Outcome:
    if model.task.answer == "class":
        wrong = found != model.schema.classes
        return Outcome("LABELS", device, 1, int(wrong), "they are not the model's classes" if wrong else None)
    wrong = not np.isclose(found, model.scale, rtol=1e-6, atol=0)
    return Outcome("SCALE", device, 1, int(wrong), f"it should be {model.scale}" if wrong else None)


def _find_model(module: Path, wanted: int) -> Model:
    files = dict.fromkeys(
        path.resolve() for folder in (module.parent, Path()) for path in sorted(folder.glob("*.json"))
    )
    for path in filter(Path.is_file, files):
        with open(path, "rb") as file:
            if FORMAT.encode() not in file.read(200):
                continue
        with contextlib.suppress(InputError):
            if fingerprint(model := load(path)) == wanted:
                log.info("Comparing with %s.", path)
                return model
    raise InputError(f"The model file of {module} is not beside it or in this folder. Name it with --model.")
