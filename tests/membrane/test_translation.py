import re
import runpy
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import treegen
from tests.random_models import random_model
from tests.views.examples import TENNIS, coded_rows, ladder, relabelled, rule_set, tennis
from tests.views.test_pictures import assert_tidy, texts
from treegen.data.table import Column, Schema, Table
from treegen.errors import InputError
from treegen.membrane import System, to_plingua, translate
from treegen.membrane.rules import ENVIRONMENT, SendIn, SendOut, Symbol
from treegen.views.membrane_picture import plot_membranes

PROTEIN = runpy.run_path(str(TENNIS.with_name("protein_membranes.py")))


def protein_steps():
    model = PROTEIN["protein_model"]()
    return list(translate(model).run(model.encode(PROTEIN["ROW"])[0]))


def wide_id3():
    random = np.random.default_rng(0)
    schema = Schema(tuple(Column(f"a{at}", ("p", "q", "r")) for at in range(180)), Column("y", ("n", "y")))
    table = Table(schema, random.integers(3, size=(800, 180)) * 1.0, random.integers(2, size=800))
    return treegen.train(table, "id3")


def test_the_seven_steps_of_the_protein_example():
    assert [
        {region: " ".join(now.contents(region)) for region in now.objects} for now in protein_steps()
    ] == [
        {"skin": "EC_no SF_yes SCL_yes GDL5_no"},
        {"EC_No": "SCL_yes GDL5_no"},
        {"SCL_Yes": "GDL5_no"},
        {"GDL5_No": "NO"},
        {"SCL_Yes": "NO"},
        {"EC_No": "NO"},
        {"skin": "NO"},
        {"environment": "NO"},
    ]


def test_steps_are_maximally_parallel():
    a, b = Symbol(0, 0, "a"), Symbol(0, 1, "b")
    rules = [SendIn("1", Counter([a, a]), Counter([b]), "2"), SendOut("2", Counter([b]), Counter([a]), "1")]
    steps = System({"1": ENVIRONMENT, "2": "1"}, rules).run({"1": Counter({a: 5}), "2": Counter([b])})
    assert [(now.contents("1"), now.contents("2")) for now in steps] == [
        (["a*5"], ["b"]),
        (["a*2"], ["b*2"]),
        (["a*2"], ["b"]),
        (["a"], ["b"]),
        (["a*2"], []),
        ([], ["b"]),
        (["a"], []),
    ]


@pytest.mark.parametrize("seed", range(90))
def test_system_and_model_agree(seed):
    style = ("single", "hard", "regression")[seed % 3]
    model = random_model(seed, style=style, trees=1 if style == "regression" else 2 + seed % 5)
    x = coded_rows(model, seed, 30)
    assert translate(model).answers(x).tolist() == model.answers(x).tolist()


def test_answers_come_from_the_rules():
    classifier = translate(tennis())
    (rule,) = (rule for rule in classifier.system.rules if rule.target == "outlook_Overcast")
    system = System(classifier.system.parents, [r for r in classifier.system.rules if r is not rule])
    *_, last = replace(classifier, system=system).run(np.zeros(4))
    assert list(last.objects) == ["skin"]


def test_a_wide_tree_stays_small():
    model = wide_id3()
    classifier = translate(model)
    assert len(model.used_inputs) > 60
    assert len(classifier.system.rules) <= 3 * len(model.trees[0])
    assert (classifier.predict(model.holdout) == model.predict(model.holdout)).all()


def test_a_deep_tree_takes_two_steps_a_level_and_one_more():
    *_, last = translate(ladder(1100)).run(np.array([9999.0]))
    assert last.step == 2 * 1100 + 1


@pytest.mark.parametrize("style", ["soft", "weighted", "per-class", "regression", None])
def test_other_models_are_refused(style):
    with pytest.raises(InputError, match="one equal vote"):
        translate(random_model(0, style=style, trees=3) if style else rule_set())


def run_plingua(text):
    """What reaches the environment, by a reader and simulator that share nothing with treegen's."""

    def objects(words):
        return Counter(
            {name: int(n or 1) for name, n in re.findall(r"([A-Za-z]\w*)(?:\*(\d+))?", words, re.ASCII)}
        )

    structure, start, *lines, end = (line.strip() for line in text.split("def main()\n{\n")[1].splitlines())
    assert end == "}" and text.isascii()
    parents, open_membranes = {}, [[]]
    for token in re.findall(r"\[|\]'\w+", structure):
        if token == "[":
            open_membranes.append([])
        else:
            parents |= dict.fromkeys(open_membranes.pop(), token[2:])
            open_membranes[-1].append(token[2:])
    skin, first = re.fullmatch(r"@ms\((\w+)\) = (.+);", start).groups()
    rules = {}
    for line in lines:
        if inward := re.fullmatch(r"\[(.+) \[\]'(\w+) --> (.*)\[(.+)\]'\2\]'(\w+);", line):
            u, target, v, w, region = inward.groups()
            assert parents[target] == region
        else:
            u, region, w = re.fullmatch(r"\[(.+)\]'(\w+) --> (.+) \[\]'\2;", line).groups()
            v, target = "", parents.get(region)
        rules.setdefault(region, []).append((objects(u), objects(v), objects(w), target))
    held, products = {skin: objects(first)}, True
    while products:
        products = []
        for region, free in held.items():
            for u, v, w, target in reversed(rules.get(region, [])):  # the order must not matter
                while all(free[name] >= n for name, n in u.items()):
                    free -= u
                    products += [(region, v), (target, w)]
        for region, made in products:
            held.setdefault(region, Counter()).update(made)
    return list(held[None].elements())


@pytest.mark.parametrize("seed", range(16))
def test_the_export_gives_the_models_answers(seed):
    model = random_model(seed, style="single", leaves=(4, 40)[seed % 2], width=8)
    classifier = translate(model)
    for x in coded_rows(model, seed, 2):
        assert run_plingua(to_plingua(classifier, x)) == model.labels(model.answers(x[None])).tolist()


def test_a_wide_tree_is_exported_with_keys():
    model = wide_id3()
    text = to_plingua(translate(model), model.holdout.x[0])
    assert "to_a" in text
    assert run_plingua(text) == [model.predict(model.holdout)[0]]


def test_exported_names_are_identifiers_and_stay_apart():
    model = relabelled(tennis(), "*/ é", "rain!", "if")
    assert run_plingua(to_plingua(translate(model), model.encode(["rain", "hot", "high", "strong"])[0])) == [
        "x_if"
    ]
    assert run_plingua(to_plingua(translate(model))) == ["yes"]
    with pytest.raises(InputError, match="single tree"):
        to_plingua(translate(random_model(0, style="hard", trees=3)))


def test_the_picture_shows_the_objects_of_its_step():
    picture = plot_membranes(protein_steps()[1])
    assert_tidy(picture, cards=False)
    assert {"skin", "EC_No", "GDL5_Yes", "SCL_yes GDL5_no"} <= set(texts(picture))


def test_a_large_picture_is_folded_around_its_objects():
    model = wide_id3()
    steps = list(translate(model).run(model.holdout.x[0]))
    found = texts(plot_membranes(steps[len(steps) // 2 - 1]))
    assert model.predict(model.holdout)[0] in found
    assert "+ 4 folded" in found
