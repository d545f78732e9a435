import io
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import imread
from matplotlib.patches import FancyBboxPatch, PathPatch
from matplotlib.text import Text

import treegen
from tests.random_models import STYLES, random_model
from tests.views.examples import MARKUP, SEARCH, coded_rows, ladder, relabelled, rule_set, tennis
from treegen.data.table import Column, Schema, Table
from treegen.errors import InputError
from treegen.views.palette import INK
from treegen.views.pictures.canvas import house_style
from treegen.views.plot import Request, plot


def texts(picture):
    return [node.text for node in ElementTree.fromstring(picture.render("svg")).iterfind(".//{*}text")]


def assert_tidy(picture, cards=True):
    """No text touches other text, no box another box, and all of it is on the page."""
    with house_style():
        renderer = FigureCanvasAgg(picture).get_renderer()
        for kind in (Text, FancyBboxPatch) if cards else (Text,):
            found = [a.get_window_extent(renderer).padded(-1) for a in picture.artists if isinstance(a, kind)]
            assert all(picture.bbox.contains(*box.min) and picture.bbox.contains(*box.max) for box in found)
            assert not any(a.overlaps(b) for a, b in combinations(found, 2))


def test_the_tree_has_its_labels_and_counts():
    found = texts(tennis().plot())
    assert {"outlook?", "humidity?", "wind?", "sunny", "overcast", "strong", "14 rows", "4 rows"} <= set(
        found
    )
    assert found.count("yes") == 3 + 1  # the leaves and the legend


@pytest.mark.parametrize("seed", range(12))
def test_nothing_overlaps(seed):
    model = random_model(seed, style=STYLES[seed % len(STYLES)])
    assert_tidy(Request(model, x=coded_rows(model, seed, 1)[0]).picture())


@pytest.mark.parametrize("show", ["tree", "importance", "confusion"])
def test_long_labels_do_not_overlap(show):
    assert_tidy(
        relabelled(tennis(), "W" * 90, "très long " * 12, "a class with a long name " * 3).plot(show=show)
    )


def test_a_long_name_is_not_broken_inside_a_word():
    name = "adoption-of-the-budget-resolution"
    assert f"{name}?" in texts(relabelled(tennis(), name, "a", "b").plot())


def test_labels_print_as_they_are_whatever_the_users_settings():
    model = relabelled(tennis(), "$cost_é^2$", "<b>&\\frac{", "日本\x00")
    with matplotlib.rc_context({"text.usetex": True}):
        assert {"$cost_é^2$?", "<b>&\\frac{", "日本\\x00"} <= set(texts(model.plot()))
    assert b"<img" not in relabelled(tennis(), MARKUP, MARKUP, MARKUP).plot().render("svg")


@pytest.mark.parametrize(("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("PDF", b"%PDF")])
def test_files_are_reproducible(tmp_path, monkeypatch, kind, start):
    files = [tmp_path / f"{at}.{kind}" for at in range(2)]
    for at, path in enumerate(files):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(10**9 * at))
        plot(tennis(), path)
    assert files[0].read_bytes().startswith(start)
    assert files[0].read_bytes() == files[1].read_bytes()


def test_a_rows_path_is_marked():
    picture = tennis().plot(row={"outlook": "sunny", "humidity": "high"})
    dark = [
        a
        for a in picture.artists
        if type(a) is PathPatch and matplotlib.colors.same_color(a.get_edgecolor(), INK)
    ]
    bold = {a.get_text() for a in picture.artists if isinstance(a, Text) and a.get_weight() == "bold"}
    assert len(dark) == 2
    assert bold & {"sunny", "rain", "overcast", "high", "normal"} == {"sunny", "high"}


def test_folding_says_what_is_hidden():
    assert texts(tennis().plot(depth=1)).count("+ 2 leaves") == 2
    assert "+ 2,995 leaves" in texts(ladder(3000).plot())
    with pytest.raises(InputError, match="depth of 149 or less"):
        ladder(3000).plot(depth=2000)


def test_a_very_long_path_gives_a_picture_of_bounded_size():
    image = imread(io.BytesIO(ladder(3000).plot(row=[5000]).render("png")))
    assert max(image.shape) <= 30_000


def test_a_question_with_hundreds_of_levels_keeps_its_largest_branches():
    schema = Schema((Column("id", tuple(f"v{at}" for at in range(200))),), Column("y", ("a", "b")))
    codes = np.r_[np.arange(200), [150] * 9]
    picture = treegen.train(Table(schema, codes[:, None] * 1.0, codes % 2), "id3", holdout=0).plot()
    assert {"v150", "171 other branches", "+ 171 leaves"} <= set(texts(picture))


def test_a_one_leaf_tree():
    assert "a" in texts(ladder(0).plot())


def test_rules_are_the_default_for_a_rule_set():
    picture = rule_set().plot()
    assert_tidy(picture)
    assert {"heat ≤ 10", "10, 90% right", "100"} <= set(texts(picture))


def test_the_other_charts():
    model = replace(tennis(), search=SEARCH, flash=1000)
    assert "Never used: temperature." in texts(model.plot(show="importance"))
    assert {"5", "9", "100%"} <= set(texts(model.plot(show="confusion")))
    assert {"chosen", "budget", "Flash (bytes)", "Cycles, worst case"} <= set(
        texts(model.plot(show="search"))
    )


def test_notebooks_get_svg():
    assert "outlook?" in tennis()._repr_svg_()
    assert "outlook?" in tennis().plot()._repr_svg_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"path": "tree.jpg"}, "End the name with"),
        ({"tree": 1}, "has 1 tree"),
        ({"show": "rules"}, "no rules"),
        ({"show": "search"}, "--flash"),
        ({"show": "pie"}, "Choose from"),
        ({"row": {"outlok": "sunny"}}, "no input 'outlok'"),
        ({"depth": -1}, "0 or more"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        tennis().plot(**options)


def test_a_name_that_is_a_question_gets_one_question_mark():
    table = treegen.read_table(pd.DataFrame({"Has fur?": list("yynn"), "kind": list("aabb")}))
    assert "Has fur?" in texts(treegen.train(table, "id3", holdout=0).plot())
