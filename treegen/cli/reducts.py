"""treegen reducts: the minimal sets of columns that tell rows apart, and what follows from them."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from treegen.cli.options.data import data_options, read_data
from treegen.errors import InputError
from treegen.progress import log
from treegen.words import counted, folded, number, plain, terminal_width

if TYPE_CHECKING:
    from treegen.data.table import Table


def _costs(context: click.Context, parameter: click.Parameter, text: str | None) -> dict[str, float] | None:
    if text is None:
        return None
    costs = {}
    for pair in re.split(
        r"(?<=[\d.\s]),(?=.*=)", text
    ):  # a name may hold a comma, but a price ends before it
        name, _, price = pair.rpartition("=")
        if name.strip() in costs:
            raise click.BadParameter(f"{name.strip()!r} is given twice.")
        try:
            costs[name.strip()] = float(price.rstrip(", "))
        except ValueError:
            raise click.BadParameter("give prices by column, as in lidar=40,sonar=2.5.") from None
    return costs


@click.command()
@click.argument("data")
@click.option(
    "--method",
    default="global",
    metavar="KIND",
    show_default=True,
    help="global, local, johnson, all-johnson, genetic, partial-global or partial-local.",
)
@click.option(
    "--show",
    type=click.Choice(["reducts", "rules", "core", "matrix", "approximations"]),
    default="reducts",
    show_default=True,
)
@click.option(
    "--matrix", default="decision", metavar="KIND", show_default=True, help="Or all, generalized, both."
)
@click.option(
    "--missing", default="distinct", metavar="KIND", show_default=True, help="Or symmetric, nonsymmetric."
)
@click.option("--transitive-closure", is_flag=True, help="Pool decisions over chains of similar rows.")
@click.option("--alpha", type=float, help="The share that a partial reduct may leave.  [default: 0.5]")
@click.option(
    "--cost",
    metavar="COLUMN=N,...",
    callback=_costs,
    help="Prices for --method genetic, which then finds the cheapest. Other columns cost 1.",
)
@click.option("--seed", type=click.IntRange(0), metavar="N", help="For --method genetic.  [default: 0]")
@click.option("--limit", type=int, metavar="N", help="Give up past this many reducts or rules.")
@click.option("--discretizer", metavar="METHOD", help="How numeric columns are cut; see treegen discretize.")
@click.option("--complete", metavar="common|indiscernible", help="Fill missing cells first.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@data_options
def command(data: str, method: str, show: str, as_json: bool, **options: Any) -> None:
    """Print a table's reducts: the minimal sets of columns that tell its classes apart."""
    from treegen import rough
    from treegen.rough.reducts.kinds import LOCAL_KINDS, reducts_by_row
    from treegen.views.text.matrix import matrix_lines

    search = {name: options[name] for name in ("alpha", "limit", "cost", "seed") if options[name] is not None}
    if method != "genetic" and search.keys() & {"cost", "seed"}:
        raise InputError("--cost and --seed need --method genetic.")
    if "alpha" in search and not method.startswith("partial"):
        raise InputError("--alpha needs --method partial-global or partial-local.")
    table = read_data(data, options)
    if options["complete"]:
        table = rough.learn_completion(table, options["complete"]).apply(table)
    matrix = {name: options[name] for name in ("matrix", "missing", "transitive_closure")}
    if show == "rules":
        rules = rough.reduct_rules(table, method, discretizer=options["discretizer"], **search, **matrix)
        log.info(counted(len(rules), "rule"))
        _print(rules.records() if as_json else rules.lines(), as_json)
        return

    if cuts := rough.find_cuts(table, options["discretizer"]) if _has_numbers(table) else {}:
        log.info(
            f"Cut {counted(len(cuts), 'numeric column')}. To compare values as they are, add --nominal all."
        )
        table = rough.apply_cuts(table, cuts)
    if show == "approximations":
        regions = dict(_approximations(table, options["missing"]))
        _print(
            regions if as_json else (_line(name, map(str, rows)) for name, rows in regions.items()), as_json
        )
    elif show == "core":
        core = rough.core(table, **matrix)
        _print(core if as_json else [_braced(core)], as_json)
    elif show == "matrix":
        fields = rough.discernibility_matrix(table, **matrix)
        if as_json:
            _print_by_row(fields, as_json)
        else:
            _print(matrix_lines(fields, table.schema.names, terminal_width()), as_json)
    elif method in LOCAL_KINDS:
        _print_by_row(reducts_by_row(table, method, **search, **matrix), as_json)
    else:
        found = list(reducts_by_row(table, method, **search, **matrix)[0])
        log.info(
            counted(len(found), "reduct") if found else "There is nothing to discern: no column is needed."
        )
        if method == "genetic":
            _print_with_costs(found, search.get("cost"), as_json)
        else:
            _print(found if as_json else map(_braced, found), as_json)


def _print_with_costs(found: list[tuple[str, ...]], cost: dict[str, float] | None, as_json: bool) -> None:
    totals = [math.fsum((cost or {}).get(name, 1) for name in reduct) for reduct in found]
    if as_json:
        _print({"reducts": found, "costs": totals}, as_json)
    elif cost:
        _print((_line(f"cost {number(total)}", [_braced(one)]) for one, total in zip(found, totals)), as_json)
    else:
        _print(map(_braced, found), as_json)


def _has_numbers(table: Table) -> bool:
    return not all(column.is_nominal for column in table.schema.inputs)


def _approximations(table: Table, missing: str) -> Iterator[tuple[str, list[int]]]:
    """Rows are counted from 1."""
    from treegen import rough

    for label in table.schema.classes:
        yield f"lower {label}", (rough.lower_approximation(table, label, None, missing) + 1).tolist()
        yield f"upper {label}", (rough.upper_approximation(table, label, None, missing) + 1).tolist()
    yield "positive region", (rough.positive_region(table, None, missing) + 1).tolist()


def _braced(names: Iterable[str]) -> str:
    return f"{{{', '.join(map(plain, names))}}}"


def _line(title: str, items: Iterable[str]) -> str:
    return f"{plain(title)}: {' '.join(items)}"


def _print_by_row(rows: Iterable[Iterable[Iterable[str]]], as_json: bool) -> None:
    """A row at a time, since local reducts run to millions."""
    if not as_json:
        _print((_line(str(at), map(_braced, sets)) for at, sets in enumerate(rows, 1)), as_json)
        return
    for at, sets in enumerate(rows):
        click.echo(("," if at else "[") + json.dumps(list(sets)))
    click.echo("]")


def _print(result: Any, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(result))
        return
    width = terminal_width()
    for line in result:
        click.echo("\n".join(folded(line, width)))
