"""The kind of command that learns: it has so many options that its help groups them."""

from __future__ import annotations

import click

from treegen.cli.options.data import COLUMNS, READING
from treegen.learn.learners import LEARNERS

_TYPED = "treegen.typed"
_OTHER = "Other options"
# An option is listed in the first section that names it.
_SECTIONS: dict[str, list[str]] = {
    "Most people need only these": [
        "output", "data_target", "window", "model", "board", "flash", "port", "sensor",
    ],
    "Sensor recordings": ["data_rate", "stride", "features", "events", "smooth", "data_recording", "pins"],
    "Anomalies and unknown inputs": ["data_task", "false_alarms", "normal", "unknown"],
    "Measuring the accuracy": [
        "data_group", "folds", "holdout", "repeats", "leave_out", "min_accuracy", "as_json",
    ],
    "The generated code": ["name", "optimize", "max_cycles", "input_type", "platform", "force"],
    "Choosing columns": [f"data_{name}" for name in COLUMNS],
    "Reading unusual files": [f"data_{name}" for name in READING],
    "For the learners in brackets": [name for learner in LEARNERS.values() for name in learner.options],
}  # fmt: skip


class LearningCommand(click.Command):
    """A command that groups its help, and keeps its arguments for `typed_command`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_TYPED] = list(args)
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in (*_SECTIONS, _OTHER)}
        for option in self.get_params(ctx):
            if record := option.get_help_record(ctx):
                title = next((title for title, names in _SECTIONS.items() if option.name in names), _OTHER)
                sections[title].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records, col_max=24)


def typed_command() -> str:
    """Return the command that is running, as it was typed."""
    from treegen.views.text.summary import command_line

    context = click.get_current_context()
    return command_line(["treegen", context.command.name or "", *context.meta[_TYPED]])
