"""The picture of a budget search: what each extra byte and cycle buys."""

from __future__ import annotations

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from treegen.model.model import Model
from treegen.views.palette import ACCENT, INK, LINE, MUTED, PAPER, WARNING, tint
from treegen.views.pictures.canvas import Picture


def draw_search(model: Model) -> Picture:
    figure = Picture((9, 4.2), facecolor=PAPER)
    figure.suptitle(
        f"{model.name}: what size and time buy", x=0.012, ha="left", size=14, weight="bold", color=INK
    )
    figure.set_layout_engine("constrained", w_pad=0.15, h_pad=0.12)
    by_flash, by_cycles = figure.subplots(1, 2, sharey=True)
    _panel(by_flash, model, [point.flash for point in model.search], "Flash (bytes)", model.flash)
    _panel(by_cycles, model, [point.cycles for point in model.search], "Cycles, worst case", model.max_cycles)
    task = model.task
    by_flash.set_ylabel(f"{task.measure_title} during the search", color=MUTED)
    by_flash.yaxis.set_major_formatter(FuncFormatter(lambda score, _: task.score_text(score)))
    possible = sorted((task.score_of(0), task.score_of(math.inf)))
    by_flash.set_yticks(
        [tick for tick in by_flash.get_yticks() if _within(tick, possible, by_flash.get_ylim())]
    )
    panels = (axes.get_legend_handles_labels() for axes in (by_flash, by_cycles))
    marks = {label: mark for panel in panels for mark, label in zip(*panel)}
    figure.legend(marks.values(), marks, frameon=False, loc="upper right", ncols=2, borderaxespad=0.7)
    return figure


def _within(value: float, *ranges: Sequence[float]) -> bool:
    return all(low <= round(value, 12) <= high for low, high in ranges)


def _panel(axes: Axes, model: Model, costs: list[int], title: str, budget: int | None) -> None:
    points = model.search
    costs = [max(cost, 1) for cost in costs]
    values = [model.task.score_of(point.error) for point in points]
    # The points that nothing cheaper beats.
    front = []
    least = math.inf
    for at in sorted(range(len(points)), key=lambda at: (costs[at], points[at].error)):
        if points[at].error < least:
            front.append(at)
            least = points[at].error
    axes.scatter(costs, values, 22, tint(MUTED, 0.45), linewidths=0)
    axes.plot([costs[at] for at in front], [values[at] for at in front], "o-", color=ACCENT, markersize=5)
    for at, point in enumerate(points):
        if point.chosen:
            axes.scatter(costs[at], values[at], 150, "none", edgecolors=WARNING, linewidths=2, label="chosen")
    if budget:
        axes.axvline(budget, color=MUTED, linestyle="--", linewidth=1, label="budget")
    axes.set_xscale("log")
    axes.margins(0.08, 0.1)
    _number_points(
        axes,
        sorted(range(len(points)), key=lambda at: (not points[at].chosen, at not in front)),
        costs,
        values,
    )
    low, high = axes.get_xlim()
    steps = (1,) if high / low > 2000 else (1, 3) if high / low > 100 else (1, 2, 5)
    axes.xaxis.set_major_locator(LogLocator(subs=steps if high / low > 5 else (1, 1.5, 2, 3, 4, 5, 7)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    axes.set_xlabel(title, color=MUTED)
    axes.tick_params(colors=MUTED, length=0, labelsize=9)
    axes.grid(color=LINE, linewidth=0.5)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)


def _number_points(axes: Axes, order: list[int], costs: list[int], values: list[float]) -> None:
    """Give points their numbers in the printed table, leaving out any that would touch an earlier one."""
    axes.autoscale_view()
    taken: list[tuple[float, float]] = []
    for at in order:
        x, y = (axes.transScale + axes.transLimits).transform((costs[at], values[at]))
        if all(abs(x - a) > 0.05 or abs(y - b) > 0.05 for a, b in taken):
            taken.append((x, y))
            place = (costs[at], values[at])
            axes.annotate(
                str(at + 1), place, (-4, 8), textcoords="offset points", ha="center", size=8, color=INK
            )
