"""treegen reducts: the minimal sets of columns that tell rows apart, and what follows from them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from treegen.cli.data_options import data_options, read_data
from treegen.errors import InputError
from treegen.progress import log

if TYPE_CHECKING:
    from treegen.data.table import Table


@click.command()
@click.argument("data")
@click.option(
    "--method",
    default="global",
    metavar="KIND",
    show_default=True,
    help="global, local, johnson, all-johnson, partial-global or partial-local.",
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
@click.option("--limit", type=int, metavar="N", help="Give up past this many reducts or rules.")
@click.option("--discretizer", metavar="METHOD", help="How numeric columns are cut; see treegen discretize.")
@click.option("--complete", metavar="common|indiscernible", help="Fill missing cells first.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@data_options
def command(
    data: str, method: str, show: str, alpha: float | None, limit: int | None, as_json: bool, **options: Any
) -> None:
    """Print a table's reducts: the minimal sets of columns that tell its classes apart."""
    from treegen import rough
    from treegen.rough.reducts.kinds import LOCAL_KINDS, reducts_by_row
    from treegen.words import counted

    if alpha is not None and not method.startswith("partial"):
        raise InputError("--alpha needs --method partial-global or partial-local.")
    table = read_data(data, options)
    if options["complete"]:
        table = rough.learn_completion(table, options["complete"]).apply(table)
    matrix = {name: options[name] for name in ("matrix", "missing", "transitive_closure")}
    search: dict[str, Any] = {name: v for name, v in (("alpha", alpha), ("limit", limit)) if v is not None}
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
        _print(regions if as_json else (f"{k}: {' '.join(map(str, v))}" for k, v in regions.items()), as_json)
    elif show == "core":
        core = rough.core(table, **matrix)
        _print(core if as_json else [_braced(core)], as_json)
    elif show == "matrix":
        _print_by_row(rough.discernibility_matrix(table, **matrix), as_json)
    elif method in LOCAL_KINDS:
        _print_by_row(reducts_by_row(table, method, **search, **matrix), as_json)
    else:
        found = list(reducts_by_row(table, method, **search, **matrix)[0])
        log.info(
            counted(len(found), "reduct") if found else "There is nothing to discern: no column is needed."
        )
        _print(found if as_json else map(_braced, found), as_json)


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
    return f"{{{', '.join(names)}}}"


def _print_by_row(rows: Iterable[Iterable[Iterable[str]]], as_json: bool) -> None:
    """A row at a time, since local reducts run to millions."""
    if not as_json:
        _print((f"{at}: {' '.join(map(_braced, sets))}" for at, sets in enumerate(rows, 1)), as_json)
        return
    for at, sets in enumerate(rows):
        click.echo(("," if at else "[") + json.dumps(list(sets)))
    click.echo("]")


def _print(result: Any, as_json: bool) -> None:
    from treegen.words import plain

    for line in [json.dumps(result)] if as_json else map(plain, result):
        click.echo(line)
