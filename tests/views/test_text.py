from dataclasses import replace

import numpy as np
import pytest

import treegen
from tests.random_models import random_model
from tests.views.examples import SEARCH, coded_rows, ladder, relabelled, rule_set, tennis, validation_of
from treegen.boards import BOARDS
from treegen.codegen.header.assemble import render_header
from treegen.device.validate.result import Mismatch
from treegen.views import facts
from treegen.views.text import summary
from treegen.views.text.explain import explain
from treegen.views.text.trees import tree_text
from treegen.words import percent


def test_the_text_tree():
    assert str(tennis()).splitlines() == [
        "tennis (id3): 1 tree, 5 leaves",
        "play  (14 rows)",
        "├── outlook = overcast → yes  (4 rows)",
        "├── outlook = rain",
        "│   ├── wind = strong → no  (2 rows)",
        "│   └── wind = weak → yes  (3 rows)",
        "└── outlook = sunny",
        "    ├── humidity = high → no  (3 rows)",
        "    └── humidity = normal → yes  (2 rows)",
    ]


def test_every_view_counts_the_same_leaves():
    model = tennis()
    assert len(model.trees[0].leaves) > 5  # some only catch unknown levels
    for text in repr(model), summary.model_summary(model), render_header(model, BOARDS["uno"]).text:
        assert "1 tree, 5 leaves" in text


def test_a_deep_tree_is_folded_unless_asked_for():
    assert "1,942 leaves folded" in tree_text(ladder(2000))
    assert tree_text(ladder(2000), depth=2000).count("→") == 2001


def test_labels_cannot_drive_the_terminal():
    model = relabelled(tennis(), "a\x1b[2J", "b\nc\u202e", "\x9bd")
    for text in str(model), summary.run_summary(model, validation_of(model)), explain(model, np.zeros(4)):
        assert text.replace("\n", "").isprintable()


def test_explaining_a_tree():
    assert tennis().explain(["sunny", "hot", "high", "weak"]).splitlines() == [
        "play = no",
        "",
        "Because",
        "  outlook is sunny",
        "  humidity is high",
        "",
        "In training, this leaf had 3 rows.",
    ]
    assert "humidity is missing or unknown" in tennis().explain({"outlook": "sunny"})
    assert "x is 7  (in (6, 7])" in ladder(10).explain([7])


def test_the_rule_list():
    assert str(rule_set()).splitlines()[-2] == "   1    10    90%      9  IF heat ≤ 10 THEN feel = cold"


def test_explaining_rules():
    text = rule_set().explain([8, "clear"])
    assert text.startswith(
        "feel = warm\n\nThe row meets 2 of 3 rules.\nTheir votes: 100 for warm, 9 for cold"
    )
    assert text.index("Rule 2 says warm") < text.index("Rule 1 says cold")
    assert "meets no rule" in rule_set().explain([35, "grey"])


@pytest.mark.parametrize("seed", range(60))
def test_every_kind_of_model_can_be_put_in_words(seed):
    model = random_model(seed)
    assert model.name in str(model) and model.name in summary.model_summary(model)
    for x in coded_rows(model, seed, 2):
        answer = model.labels(model.answers(x[None]))[0]
        said = explain(model, x).splitlines()[0].removeprefix("y = ")
        if not model.schema.classes:
            assert float(said.replace(",", "")) == pytest.approx(answer, rel=1e-3)
            continue
        assert said == answer
        if len(model.trees) == 1 and len(model.trees[0]) > 1:
            (line,) = (line for line in tree_text(model, x=x).splitlines() if "→" in line and "◀" in line)
            assert f"→ {answer} " in line


def test_importance_is_scikit_learns():
    from sklearn.datasets import load_wine
    from sklearn.tree import DecisionTreeClassifier

    fitted = DecisionTreeClassifier(random_state=0).fit(*load_wine(return_X_y=True))
    assert facts.importance(treegen.from_sklearn(fitted)) == pytest.approx(
        fitted.feature_importances_, abs=1e-3
    )


def test_the_summary_of_a_model():
    text = summary.model_summary(replace(tennis(), search=SEARCH))
    assert "  2    900     700     90.0%  boosted       ◀ chosen" in text
    assert "Unused      temperature" in text
    assert "Recall      no 100%, yes 100%" in text


def test_a_class_that_is_never_found_is_named():
    model = rule_set()
    assert "never found: warm" in summary.model_summary(replace(model, holdout=model.holdout.take([0, 2])))


def test_a_mismatch_shows_its_row():
    wrong = Mismatch(3, False, {"outlook": "sunny", "wind": None}, "no", "yes")
    text = summary.validation_summary(
        tennis(), validation_of(tennis(), mismatches=1, first_mismatches=(wrong,))
    )
    assert "FAILED: the board differs from the model on 1 of 14 rows" in text
    assert "row 3: the model says no, the board says yes" in text
    assert "outlook=sunny, wind=?" in text


def test_unknown_figures_are_left_out():
    unknown = dict.fromkeys(
        ["model_flash", "model_ram", "sketch_flash", "sketch_ram", "microseconds", "quality"]
    )
    text = summary.validation_summary(tennis(), validation_of(tennis(), **unknown))
    assert [line.split()[0] for line in text.split("agree with the model?\n")[1].splitlines()] == [
        "Board",
        "Verdict",
    ]


def test_commands_are_quoted():
    assert "treegen flash 'my robot'  try it" in summary.closing(
        [], [(["treegen", "flash", "my robot"], "try it")]
    )


def test_rounding_never_claims_all_or_none():
    assert [percent(share) for share in (0, 1e-5, 0.99999, 1)] == ["0%", "<0.1%", "99.9%", "100%"]
