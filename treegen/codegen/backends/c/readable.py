"""The trees as nested if/else, just as they are plotted, with the user's words in comments."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from treegen.codegen.backends.c import c_text
from treegen.codegen.backends.c.readable_network import readable_network
from treegen.codegen.ir.program import sum_range
from treegen.codegen.names import Names
from treegen.codegen.render import comment, render
from treegen.model.conditions import Condition, branches, describe, sides
from treegen.model.model import Model
from treegen.model.tree import LEAF, Tree

# Compilers limit nesting, so deeper subtrees become functions of their own.
MAX_NESTING = 40
MAX_BRANCHES = 100


def least_flash(model: Model) -> int:
    """The compiler decides the size, but it is hardly less than this."""
    additions = sum(int(np.count_nonzero(tree.scores[tree.leaves])) for tree in model.trees)
    splits = sum(len(tree.splits) for tree in model.trees)
    weights = sum(model.network.weights_by_stage) if model.network else 0
    return 4 * (splits + weights) + (0 if _is_lone(model) else 8 * additions)


def _is_lone(model: Model) -> bool:
    """A classifier of one tree returns its answer straight from the leaf."""
    return len(model.trees) == 1 and model.task.answer == "class"


def readable_code(model: Model, names: Names) -> str:
    """A lone tree is written twice: to give its answer, and to give its scores."""

    def functions(number: int, answers: bool) -> list[tuple[str, list[str]]]:
        return list(_Writer(model, names, answers).functions(number))[::-1]

    return render(
        "header/readable.h.j2",
        name=model.name,
        lone_tree=functions(0, answers=True) if _is_lone(model) else [],
        trees=[functions(number, answers=False) for number in range(len(model.trees))],
        network=model.network and readable_network(model, model.network, names),
        bias=[c_text.integer(value) for value in model.bias],
        answers_a_number=model.task.answer == "number",
    )


class _Writer:
    def __init__(self, model: Model, names: Names, answers: bool) -> None:
        self.model = model
        self.names = names
        self.answers = answers  # leaves return their class, and do not add to totals
        self.inputs = [f"x[{name}]" for name in names.inputs]

    def functions(self, number: int) -> Iterator[tuple[str, list[str]]]:
        """Each function's name and lines, callers first."""
        tree = self.model.trees[number]
        roots = [0]  # handing a subtree over adds to this list while it is read

        def function(node: int) -> str:
            job = "tree" if self.answers else f"add_tree{number + 1}"
            return f"{self.model.name}_{job}_part{node}_" if node else f"{self.model.name}_{job}_"

        def hand_over(node: int) -> str:
            roots.append(node)
            return f"return {function(node)}(x);" if self.answers else f"{function(node)}(x, totals);"

        for root in roots:
            lines = list(self._lines(tree, root, hand_over))
            statements = [line.partition("/*")[0] for line in lines]
            arguments = ["x"] if self.answers else ["x", "totals"]
            unused = [f"(void){name};" for name in arguments if not c_text.mentions(statements, name)]
            yield function(root), unused + lines

    def _lines(self, tree: Tree, root: int, hand_over: Callable[[int], str]) -> Iterator[str]:
        todo: list[tuple[int, int | str]] = [(0, root)]
        while todo:
            depth, item = todo.pop()
            indent = "  " * depth
            if isinstance(item, str):
                yield indent + item
            elif tree.feature[item] == LEAF:
                yield from (indent + line for line in self._leaf(tree, item))
            elif depth >= MAX_NESTING:
                yield indent + hand_over(item)
            else:
                steps: list[tuple[int, int | str]] = []
                node = item
                *tested, (rest, last) = branches(self.model, tree, item)
                for condition, child in tested[:MAX_BRANCHES]:
                    test = self._test(sides(self.model, tree, node)[0])
                    opening = f"}} else if ({test}) {{" if steps else f"if ({test}) {{"
                    steps += [(depth, opening + self._note(condition)), (depth + 1, child)]
                    node = int(tree.right[node])
                if node == last:
                    steps += [(depth, "} else {" + self._note(rest)), (depth + 1, last)]
                else:
                    steps += [(depth, "} else {"), (depth + 1, hand_over(node))]
                todo += [(depth, "}"), *reversed(steps)]

    def _note(self, condition: Condition) -> str:
        return f"  /* {comment(describe(self.model, condition))} */"

    def _leaf(self, tree: Tree, node: int) -> list[str]:
        scores = tree.scores[node]
        if self.answers:
            answer = int(np.argmax(scores + np.array(self.model.bias)))
            return [
                f"return {self.names.classes[answer]};  /* {comment(self.model.schema.classes[answer])} */"
            ]
        outputs = self.names.classes or ["0"]
        gains = [f"totals[{outputs[at]}] += {c_text.integer(scores[at])};" for at in np.flatnonzero(scores)]
        return gains or ["/* adds nothing */"]

    def _test(self, left: Condition) -> str:
        model = self.model
        kind = model.input_type
        if (at := left.feature - len(self.inputs)) >= 0:
            total = c_text.sum_expression(model.name, kind, model.sums[at], self.inputs)
            low, high = sum_range(model.sums[at], kind)  # compilers warn of a test that cannot vary
            return "1" if left.high >= high else "0" if left.high < low else f"{total} <= {int(left.high)}"
        value = self.inputs[left.feature]
        if left.levels is not None:
            value = f"{model.name}_whole_({value}, 0)" if kind.is_float else value
            names = enumerate(self.names.levels[left.feature])
            compare, join, otherwise = ("!=", "&&", "1") if left.missing else ("==", "||", "0")
            tests = [f"{value} {compare} {name}" for at, name in names if (at in left.levels) != left.missing]
            return c_text.joined(join, tests) or otherwise
        if kind.is_float:  # NaN fails every comparison
            limit = c_text.real(left.high)
            return f"!({value} > {limit})" if left.missing else f"{value} <= {limit}"
        test = f"{value} <= {c_text.integer(int(left.high))}"
        if not kind.low <= left.high < kind.high:  # compilers warn of a test that cannot vary
            test = "1" if left.high >= kind.high else "0"
        if not model.schema.inputs[left.feature].optional or left.missing == (kind.missing <= left.high):
            return test
        missing = f"{model.name}_MISSING"
        return f"{value} == {missing} || {test}" if left.missing else f"{value} != {missing} && {test}"
