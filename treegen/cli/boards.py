"""treegen boards"""

from __future__ import annotations

import click


@click.command("boards")
def command() -> None:
    """List the boards that treegen knows, with their limits in bytes."""
    from treegen.boards import BOARDS
    from treegen.words import columns

    rows = [["--board", "Core", "Flash", "For a model", "RAM", "Analog pins"]]
    for board in BOARDS.values():
        sizes = [f"{size:,}" for size in (board.flash, board.free_flash, board.ram)]
        rows.append([board.id, board.core.title if board.core else "", *sizes, board.pins_text])
    click.echo("\n".join(columns(rows, "<<>>><", indent="")))
