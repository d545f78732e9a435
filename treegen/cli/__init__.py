"""The command line. Each command is a module here that defines `command`, and imports little at its top."""

from __future__ import annotations

import gc
import importlib
import io
import logging
import os
import sys

import click

from treegen.errors import InputError, TreegenError
from treegen.progress import log

COMMANDS = [
    "run", "train", "predict", "generate", "flash", "validate", "plot", "explain", "report", "inspect",
    "evaluate", "import", "capture", "live", "discretize", "reducts", "membrane", "boards", "doctor",
]  # fmt: skip


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"treegen.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except TreegenError as error:
            _fail(str(error), error.exit_status)
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone
        except OSError as error:
            _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        except KeyboardInterrupt:
            _fail("Interrupted.", 130)  # click's own status, 1, would say that the board disagrees
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception:  # and so would Python's
            import traceback

            _fail(f"This is a fault in treegen. Please report it.\n{traceback.format_exc()}", 70)


def _fail(message: str, status: int = InputError.exit_status) -> None:
    click.echo(f"Error: {message}", err=True)
    sys.exit(status)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="treegen")
def main() -> None:
    """Turn a table of examples into an Arduino sketch that is checked to do what the model does."""
    gc.set_threshold(200_000)  # trees are many small objects with no cycles, so frequent sweeps find nothing
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle ones spin, on the cores that --jobs wants
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows would get a code page, which lacks "≤"
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log.handlers = [logging.StreamHandler(sys.stderr)]
    log.setLevel(logging.INFO)
