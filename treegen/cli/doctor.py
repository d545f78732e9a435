"""treegen doctor"""

from __future__ import annotations

import click


@click.command("doctor")
def command() -> None:
    """Show which tools and boards are present, and how to get the rest."""
    from treegen.device.doctor import examine

    for finding in examine():
        click.echo(f"{'ok' if finding.ok else 'missing':8}{finding.what:18}{finding.detail}")
