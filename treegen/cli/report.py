"""treegen report"""

from __future__ import annotations

from pathlib import Path

import click

from treegen.cli.options import FILE, PATH, model_argument
from treegen.progress import log


@click.command("report")
@model_argument
@click.option("-o", "--output", metavar="FILE.html", type=FILE, help="[default: NAME.report.html]")
@click.option("--working", metavar="DATA", type=PATH, help="Work entropy and gain on these rows.")
@click.option("--signals", metavar="DATA", type=PATH, help="Draw these samples. By default it holds none.")
def command(model_path: Path, output: Path | None, working: Path | None, signals: Path | None) -> None:
    """Write one web page about a model, which works offline. It needs no compiler and no board."""
    from treegen.model.file import load

    model = load(model_path)
    output = output or Path(f"{model.name}.report.html")
    model.report(output, working=working, signals=signals)
    log.info("Wrote %s.", output)
