"""A row typed into the report gets the host's answer, in a real browser."""

import json

import numpy as np
import pytest

from tests.random_models import STYLES, random_model
from tests.random_networks import random_network, rows_for
from tests.random_prototypes import random_prototype_model
from tests.views.examples import coded_rows, rule_set, tennis
from tests.views.test_report import in_chromium
from treegen.data.input_types import INPUT_TYPES
from treegen.views import report

TYPE_ROWS = """return PAGES.map(([page, rows]) => {
    const frame = document.body.appendChild(document.createElement("iframe")).contentDocument;
    frame.write(page);
    return rows.map(row => {
        const form = frame.getElementById("try");
        for (const field of form.querySelectorAll("[name]")) field.value = row[field.name];
        form.dispatchEvent(new Event("input"));
        return [...frame.querySelectorAll("#answer, #path li")].map(node => node.textContent);
    });
});"""


@pytest.fixture
def typed(tmp_path, monkeypatch):
    """What each model's report shows for each of its rows. One browser loads them all."""
    monkeypatch.setattr(report, "plot", lambda *_, **__: None)
    monkeypatch.setattr(report, "_image", lambda _: "")
    monkeypatch.setattr(report, "_header", lambda *_: None)

    def show(cases):
        pages = json.dumps([(report.report_html(model), rows) for model, rows in cases]).replace(
            "<", "\\u003c"
        )
        return in_chromium(tmp_path, f"<body><script>const PAGES = {pages}</script></body>", TYPE_ROWS)

    return show


def every_kind():
    for seed in range(24):
        model = random_model(seed, style=STYLES[seed % len(STYLES)], leaves=12, width=8, sums=seed % 2 * 3)
        yield model, coded_rows(model, seed, 30)
    for seed in range(10):
        model = random_network(seed)
        with np.errstate(invalid="ignore"):
            yield model, rows_for(model, seed).astype("f8")
    for seed, kind in enumerate([*INPUT_TYPES] * 3):
        model, rows = random_prototype_model(seed, kind, plain=seed < 5, nearest=seed % 2)
        yield model, rows.astype("f8")
    yield rule_set(), np.array([[0.0, 1], [7, 0], [35, 1], [np.nan, np.nan]])


def test_answers_equal_the_hosts(typed):
    cases, expected = [], []
    for model, x in every_kind():
        for at, column in enumerate(
            model.schema.inputs
        ):  # the form offers only known levels and finite numbers
            is_offered = (
                np.isin(x[:, at], range(len(column.levels))) if column.levels else np.isfinite(x[:, at])
            )
            x[~is_offered, at] = np.nan
        cells = [["" if np.isnan(v) else repr(v).removesuffix(".0") for v in row] for row in (x + 0).tolist()]
        cases.append((model, cells))
        expected.append(model.task.texts(model, model.answers(x)))
    for (model, rows), shown, wanted in zip(cases, typed(cases), expected):
        answers = [lines[0].split(" = ")[1] for lines in shown]
        if model.task.answer == "number":
            assert np.allclose(np.array(answers, float), np.array(wanted, float), rtol=2e-9, atol=0)
        else:
            assert answers == wanted
        if [derived.kind for derived in model.derived] == ["distance"]:
            x = np.array([[float(cell or "nan") for cell in row] for row in rows])
            distances = [int(lines[1].split(" is ")[1].split()[0]) for lines in shown]
            assert distances == model.derived[0].values(x, model.input_type).tolist()


def test_paths_rules_and_bad_input_are_spelled_out(typed):
    trees, rules = typed(
        [(tennis(), [["2", "", "0", ""]]), (rule_set(), [["7", "0"], ["7,5", "0"], ["1e6", "0"]])]
    )
    assert trees == [["play = no", "outlook is sunny", "humidity is high"]]
    assert rules[0] == [
        "feel = warm",
        "Rule 1: heat ≤ 10 → cold",
        "Rule 2: heat in (5, 30] and sky = clear → warm",
    ]
    assert "with a point for decimals" in rules[1][0]
    assert rules[2] == ["heat must be a whole number from -32768 to 32767."]
