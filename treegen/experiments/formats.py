"""An experiment's results, for a terminal or a spreadsheet."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence

from treegen.experiments import Result
from treegen.words import columns, inert, number, percent, plain

CSV_COLUMNS = ("table", "model", "measure", "mean", "spread", "flash", "cycles", "fits")


def results_text(results: Sequence[Result]) -> str:
    measures = {"accuracy": "Accuracy", "rmse": "RMSE"}
    title = " / ".join(dict.fromkeys(measures[result.measure] for result in results))
    rows = [["Table", "Learner", title, "Spread", "Flash", "Cycles", ""], *map(_row, results)]
    return "\n".join(columns(rows, "<<>>>><", indent=""))


def _row(result: Result) -> list[str]:
    show = percent if result.measure == "accuracy" else number
    return [
        plain(result.table),
        result.model,
        "failed" if result.mean is None else show(result.mean),
        "-" if result.spread is None else f"±{show(result.spread)}",
        "-" if result.flash is None else f"{result.flash:,} B",
        "-" if result.cycles is None else f"{result.cycles:,}",
        "too big for the board" * (result.fits is False),
    ]


def results_csv(results: Sequence[Result]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, CSV_COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(vars(result) | {"table": inert(plain(result.table))} for result in results)
    return text.getvalue().removesuffix("\n")
