"""Why a model gave a row its answer, in the user's words."""

from __future__ import annotations

import functools
import math

import numpy as np

from treegen.model import predictor
from treegen.model.conditions import Condition, answer_text, feature_name, threshold_text
from treegen.model.model import Model
from treegen.views import facts
from treegen.views.outline import Outline
from treegen.views.text.network import input_effects
from treegen.views.text.prototypes import by_prototypes
from treegen.words import columns, counted, number, percent, plain

USUAL_REASONS = 3  # trees of an ensemble; three times as many rules


def explain(model: Model, x: np.ndarray, top: int | None = None) -> str:
    """The answer for the coded row `x`, and the tests or rules behind it. `top` limits the trees or rules."""
    answer = model.answers(x[None])
    heading = f"{plain(model.schema.target.name)} = {model.task.short_text(model, int(answer[0]))}"
    values = predictor.feature_values(model, x[None])[0]
    if reasons := by_prototypes(model, x, int(answer[0]), top):
        lines = reasons
    elif model.rules:
        lines = _by_rules(model, x, values, int(answer[0]), top or 3 * USUAL_REASONS)
    elif model.network:
        lines = input_effects(model, model.network, x, top or 3 * USUAL_REASONS)
    elif len(model.trees) > 1:
        lines = _by_ensemble(model, x, values, int(answer[0]), top or USUAL_REASONS)
    elif model.trees:
        lines = _by_tree(Outline(model, 0, x), values, "Because")
    else:
        lines = ["The model gives this answer for every row."]
    return "\n".join([heading, "", *lines])


def _by_tree(outline: Outline, values: np.ndarray, lead: str) -> list[str]:
    path = [item for item in outline.root.walk() if outline.on_path(item)]
    met: dict[int, Condition] = {}  # tests of one input merge into one range
    for condition in filter(None, (item.condition for item in path)):
        met[condition.feature] = met.get(condition.feature, condition) & condition
    if not met:
        return [f"{lead} it is a single leaf, which tests nothing."]
    lines = [lead, *_reasons(outline.model, list(met.values()), values)]
    if outline.alone and (evidence := outline.evidence(path[-1])):
        fallback = "No training row came this way, so the answer is that of the rows just before."
        lines += ["", f"In training, this leaf had {evidence}." if path[-1].rows else fallback]
    return lines


def _reasons(model: Model, conditions: list[Condition], values: np.ndarray) -> list[str]:
    rows = []
    for condition in conditions:
        name = plain(feature_name(model, condition.feature))
        value = values[condition.feature]
        test = plain(answer_text(model, condition)).removesuffix(" or missing")
        if math.isnan(value):
            way = "" if condition.is_missing_only else f"(which goes the way of {name} {test})"
            rows.append([f"{name} is missing or unknown", way])
        elif condition.levels is not None:
            level = plain((model.schema.inputs[condition.feature].levels or ())[int(value)])
            rows.append([f"{name} is {level}", "" if len(condition.levels) == 1 else f"({test})"])
        else:
            rows.append([f"{name} is {threshold_text(model, condition.feature, value)}", f"({test})"])
    return columns(rows, "<<")


def _by_ensemble(model: Model, x: np.ndarray, values: np.ndarray, answer: int, top: int) -> list[str]:
    leaves = predictor.leaves_reached(model, x[None])[0]
    totals = predictor.totals(model, x[None])[0]
    scores = np.array([tree.scores[leaf] for tree, leaf in zip(model.trees, leaves)], "i8")
    trees = counted(len(model.trees), "tree")
    if model.task.answer == "number":
        influence = np.abs(scores[:, 0])
        lines = [f"It starts from {number(model.bias[0] * model.scale)}, and each of {trees} adds to that."]
    else:
        rival = next((at for at in np.argsort(-totals, kind="stable") if at != answer), answer)
        influence = scores[:, answer] - scores[:, rival]
        votes = (scores >= 0).all() and (scores.sum(axis=1) == 1).all() and not any(model.bias)
        lines = _tally(model, totals, f"{'Votes' if votes else 'Scores'} of {trees}")
    rows = [tree.rows[leaf] for tree, leaf in zip(model.trees, leaves)]
    for at in sorted(range(len(leaves)), key=lambda at: (-influence[at], -rows[at]))[:top]:
        outline = Outline(model, at, x)
        leaf = next(item for item in outline.root.walk() if item.node == leaves[at])
        evidence = outline.evidence(leaf)
        lead = f"Tree {at + 1} says {outline.answer(leaf)[0]}{f' ({evidence})' if evidence else ''} because"
        lines += ["", *_by_tree(outline, values, lead)]
    if len(leaves) > top:
        lines += ["", f"Those count most for the answer. --top {len(leaves)} shows every tree."]
    return lines


def _tally(model: Model, totals: np.ndarray, title: str) -> list[str]:
    names = facts.class_names(model)
    leaders = np.argsort(-totals, kind="stable")[:5]
    shown = [at for place, at in enumerate(leaders) if place < 2 or totals[at]]
    amounts = [
        number(totals[at] * model.scale) if model.link == "softmax" else f"{totals[at]:,}" for at in shown
    ]
    lines = [f"{title}: " + ", ".join(f"{amount} for {names[at]}" for amount, at in zip(amounts, shown))]
    if (totals == totals.max()).sum() > 1:
        lines.append("A tie goes to the class that is listed first.")
    return lines


def _by_rules(model: Model, x: np.ndarray, values: np.ndarray, answer: int, top: int) -> list[str]:
    names = facts.class_names(model)
    holds = functools.cache(lambda condition: condition.holds(values[[condition.feature]])[0])
    met = [(at, rule) for at, rule in enumerate(model.rules, 1) if all(map(holds, rule.conditions))]
    if not met:
        return ["The row meets no rule, so it gets the default answer."]
    lines = [f"The row meets {len(met):,} of {counted(len(model.rules), 'rule')}."]
    if len({rule.answer for _, rule in met}) > 1 or met[0][1].answer != answer:
        title = "Their votes, added to what each class starts with" if any(model.bias) else "Their votes"
        lines += _tally(model, predictor.totals(model, x[None])[0], title)
    met.sort(key=lambda pair: (pair[1].answer != answer, -max(pair[1].scores), -pair[1].support))
    for at, rule in met[:top]:
        evidence = f"{counted(rule.support, 'row')}, {percent(rule.precision, 0)} right"
        lines += ["", f"Rule {at} says {names[rule.answer]} ({evidence}) because"]
        lines += _reasons(model, list(rule.conditions), values) or ["  it has no conditions"]
    if len(met) > top:
        lines += ["", f"--top {len(met)} shows every rule met."]
    return lines
