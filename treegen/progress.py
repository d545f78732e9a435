"""Messages and progress bars. They go to stderr, so stdout holds results alone."""

from __future__ import annotations

import contextlib
import logging
import sys
from collections.abc import Callable, Iterator

# The command line prints everything on this logger; Python callers see only its warnings.
log = logging.getLogger("treegen")


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Hold back notes and progress bars, which would repeat for every split of a table."""
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)


@contextlib.contextmanager
def progress_bar(title: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount done so far. Only a terminal gets the bar."""
    if not (sys.stderr.isatty() and log.isEnabledFor(logging.INFO)):
        yield lambda done: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(title), total=total)
        yield lambda done: bar.update(task, completed=done)
