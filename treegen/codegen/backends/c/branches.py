"""The hot part of a tree as `if` statements."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from treegen.codegen.backends.c.conditions import Conditions
from treegen.codegen.ir.program import Node


def branch_lines(
    root: Node, hot: frozenset[Node], conditions: Conditions, exit_for: Callable[[Node], list[str]]
) -> Iterator[str]:
    """`exit_for` gives statements that end in a jump or a return, so no `if` needs an `else`.

    Only the smaller child is nested, which keeps well within any compiler's limit.
    """
    todo: list[tuple[str, Node | None]] = [("", root)]
    while todo:
        indent, node = todo.pop()
        if node is None:
            yield indent + "}"
        elif node.test and node in hot:
            nested, rest = sorted(node.children, key=lambda child: (child in hot, child.splits))
            opening = f"{indent}if ({conditions.text(node.test, nested is node.children[0])})"
            todo.append((indent, rest))
            if nested in hot:
                todo += [(indent, None), (indent + "  ", nested)]
                yield opening + " {"
            elif len(statements := exit_for(nested)) == 1:
                yield f"{opening} {statements[0]}"
            elif len(statements) == 2:
                yield f"{opening} {{ {' '.join(statements)} }}"
            else:
                yield from [opening + " {", *(f"{indent}  {line}" for line in statements), indent + "}"]
        else:
            yield from (indent + statement for statement in exit_for(node))


def without_idle_jumps(lines: Iterable[str]) -> list[str]:
    """Drop each jump to the very next line, and its label too if nothing else jumps there."""
    kept: list[str] = []
    for line in lines:
        label, colon, statement = line.partition(":")
        jump = f"goto {label};"
        if colon and kept and kept[-1].endswith(jump) and not kept[-1].startswith("if "):
            if rest := kept.pop().removesuffix(jump).rstrip():
                kept.append(rest)
            if not any(jump in earlier for earlier in kept):
                kept += [statement.lstrip()] if statement != ";" else []
                continue
        kept.append(line)
    return kept
