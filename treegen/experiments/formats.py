"""An experiment's results, for a terminal or a spreadsheet."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence

from treegen.experiments import Result
from treegen.model.tasks import TASKS
from treegen.model.tasks.task import Task
from treegen.words import columns, inert, plain

CSV_COLUMNS = ("table", "model", "measure", "mean", "spread", "flash", "cycles", "fits", "baseline")


def results_text(results: Sequence[Result]) -> str:
    title = " / ".join(dict.fromkeys(_task(result).measure_title for result in results))
    rows = [
        ["Table", "Learner", title, "Spread", "Baseline", "Flash", "Cycles", "Tested on"],
        *map(_row, results),
    ]
    return "\n".join(columns(rows, "<<>>>>><", indent=""))


def _task(result: Result) -> Task:
    return next(task for task in TASKS.values() if task.measure == result.measure)


def _row(result: Result) -> list[str]:
    task = _task(result)
    remarks = [result.tested_on or ""]
    if result.fits is False:
        remarks.append("too big for the board")
    if result.mean is None or result.baseline is None:
        return [plain(result.table), result.model, "failed", "-", "-", "-", "-", ""]
    if task.error_of(result.mean) >= task.error_of(result.baseline):
        remarks.append("no better than a constant answer")
    return [
        plain(result.table),
        result.model,
        task.score_text(result.mean),
        "-" if result.spread is None else f"±{task.score_text(result.spread)}",
        task.score_text(result.baseline),
        "-" if result.flash is None else f"{result.flash:,} B",
        "-" if result.cycles is None else f"{result.cycles:,}",
        "; ".join(remarks),
    ]


def results_csv(results: Sequence[Result]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, CSV_COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(vars(result) | {"table": inert(plain(result.table))} for result in results)
    return text.getvalue().removesuffix("\n")
