import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from click.testing import CliRunner

from tests.random_models import random_model
from tests.views.examples import (
    MARKUP,
    SEARCH,
    coded_rows,
    ladder,
    relabelled,
    rule_set,
    tennis,
    validation_of,
)
from treegen.boards import find_board
from treegen.cli import main
from treegen.codegen.header.assemble import render_header
from treegen.data.table import Table
from treegen.device.validate.result import Mismatch
from treegen.errors import InputError
from treegen.model.tasks.figures import Evaluation
from treegen.views.report import report_html

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--dump-dom",
]  # fmt: skip


def in_chromium(tmp_path, page, script):
    """What `script` returns in the loaded page."""
    probe = f"""<script>onload = () => {{
        const all = query => [...document.querySelectorAll(query)];
        document.body.textContent = JSON.stringify((() => {{ {script} }})());
    }}</script>"""
    (path := tmp_path / "report.html").write_text(page.replace("</body>", probe + "</body>"), "utf-8")
    browser = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), "chromium"
    )
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [browser, *FLAGS, *as_root, f"--user-data-dir={tmp_path / 'profile'}", path.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))


def test_the_tree_folds_and_markup_stays_text(tmp_path):
    model = replace(relabelled(tennis(), MARKUP, MARKUP + "2", MARKUP + "3"), search=SEARCH)
    wrong = Mismatch(1, False, {MARKUP: MARKUP}, MARKUP, MARKUP)
    found = in_chromium(
        tmp_path,
        report_html(model, validation_of(model, mismatches=1, first_mismatches=(wrong,))),
        """const leaves = () => all(".leaf").filter(leaf => leaf.checkVisibility()).length, seen = [leaves()];
        all(".tree summary")[1].click(); seen.push(leaves());
        for (const way of ["no", "yes"]) { all(`[data-open=${way}]`)[0].click(); seen.push(leaves()); }
        return {seen, title: document.title, leaf: all(".leaf")[0].textContent, scripts: all("script").length,
            images: all("img").map(image => image.src.startsWith("data:") && image.naturalWidth > 0),
            verdict: all("#verdict")[0].textContent, label: all("#classes td")[0].textContent,
            fetched: performance.getEntriesByType("resource").length};""",
    )
    assert found["seen"] == [5, 3, 0, 5]
    assert (found["title"], found["scripts"], found["fetched"]) == ("tennis: treegen report", 3, 0)
    assert found["images"] == [True] * 3  # confusion, search, tree
    assert found["leaf"].startswith(f"{MARKUP} = {MARKUP}2 → yes")
    assert found["label"] == MARKUP + "3"
    assert all(words in found["verdict"] for words in ("Failed", "simulated", f"the board says {MARKUP}"))


def test_rules_sort(tmp_path):
    model = rule_set(MARKUP)
    found = in_chromium(
        tmp_path,
        report_html(model, validation_of(model)),
        """const column = at => all("#rules tbody tr").map(row => row.cells[at].textContent);
        const sorted = at => (all("#rules th button")[at].click(), column(at));
        return [column(3), sorted(3), sorted(3), sorted(2)];""",
    )
    assert found == [["100", "20", "10"], ["10", "20", "100"], ["100", "20", "10"], [MARKUP, "warm", "warm"]]


def test_the_figures_are_there():
    page = report_html(tennis(), validation_of(tennis()))
    for words in "Passed", "138 bytes", "3,176 of 32,256", "302 of 2,048", "2.9 µs", "no sensor: temperature":
        assert words in page
    assert "Size against accuracy" not in page
    real = validation_of(tennis(), simulated=False, device="the Arduino Uno on COM3")
    assert "simulated" not in report_html(tennis(), real)


@pytest.mark.parametrize("style", ["hard", "per-class", "regression"])
def test_the_lines_to_paste_compile(tmp_path, style):
    model = random_model(1, style=style, leaves=5, width=8)
    x = coded_rows(model, 0, 20)
    model = replace(model, holdout=Table(model.schema, x, model.answers(x)))
    page = report_html(
        model, validation_of(model, microseconds=None, sketch_flash=None, board=find_board("x"))
    )
    assert page.count("<details") == page.count("</details>")
    (tmp_path / "m.h").write_text(render_header(model, find_board("x")).text, "utf-8")
    lines = html.unescape(re.search(r'<pre id="sketch">(.*?)</pre>', page, re.DOTALL)[1])
    (tmp_path / "m.cpp").write_text("struct { void println(float, int) {} } Serial;\n" + lines, "utf-8")
    subprocess.run(["g++", "-fsyntax-only", "-Wall", "-Werror", "m.cpp"], cwd=tmp_path, check=True)


def test_a_deep_tree_is_cut_where_browsers_can_still_nest_it():
    assert "1,941 leaves not listed" in report_html(ladder(2000), validation_of(ladder(2000)))


def test_a_report_without_a_board_says_so_and_keeps_accuracy_apart(tmp_path):
    evaluation = Evaluation(
        "on 14 held-out rows", 14, 11 / 14, 0.52, 0.92, 9 / 14, ((3, 2), (1, 8)), notes=(MARKUP,)
    )
    replace(tennis(), evaluation=evaluation).save(tmp_path / "m.json")
    done = CliRunner().invoke(main, ["report", str(tmp_path / "m.json"), "-o", str(tmp_path / "r.html")])
    assert done.exit_code == 0, done.output
    found = in_chromium(
        tmp_path,
        (tmp_path / "r.html").read_text("utf-8"),
        """const text = query => all(query).map(node => node.textContent.trim());
        return [text("#verdict strong"), text("#quality .figure"), text(".caution"),
            text("#classes td").slice(0, 5), text("#working td.number").slice(0, 4), text("#path li")];""",
    )
    assert found == [
        ["Not checked on a board"],
        ["78.6%", "52.0% to 92.0%", "64.3%"],
        [MARKUP],
        ["no", "5", "60.0%", "75.0%", "66.7%"],
        ["0.247", "0.029", "0.152", "0.048"],
        ["outlook is overcast"],
    ]


def test_a_report_never_replaces_another_kind_of_file(tmp_path):
    with pytest.raises(InputError, match="html"):
        tennis().report(tmp_path / "m.json")
