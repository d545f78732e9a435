import numpy as np
import pytest

import treegen

TENNIS = {
    "name": "play_tennis",
    "outputs": [0, 0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 0],
    "output_labels": ["no", "yes"],
    "attributes": [
        [0, 0, 1, 2, 2, 2, 1, 0, 0, 2, 0, 1, 1, 2],
        [0, 0, 0, 0, 1, 1, 1, 0, 1, 1, 1, 0, 1, 0],
        [0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0, 1],
    ],
    "attribute_labels": ["outlook", "humidity", "wind"],
    "attribute_level_labels": [["sunny", "overcast", "rain", "snow"], ["high", "normal"], ["weak", "strong"]],
}
ROWS = np.transpose(TENNIS["attributes"])
PLAY = [TENNIS["output_labels"][code] for code in TENNIS["outputs"]]


def build(**changes):
    return treegen.DecisionTree(**TENNIS | changes)


def test_learns_quinlans_tree():
    tree = build()
    assert list(tree.predict(ROWS)) == PLAY
    assert tree.model.trees[0].feature[0] == 0
    assert "overcast" in str(tree)
    assert tree.accuracy is None


def test_unseen_levels_get_the_parents_majority():
    assert list(build().predict([[3, 0, 0], [9, 0, 0]])) == ["yes", "yes"]


def test_left_out_rows_come_from_the_end_and_are_not_learned():
    flipped = TENNIS["outputs"][:12] + [1 - code for code in TENNIS["outputs"][12:]]
    tree, other = build(leave_out=2), build(leave_out=2, outputs=flipped)
    assert (tree.model.holdout.x == ROWS[12:]).all()
    assert str(tree) == str(other)
    assert (tree.accuracy, other.accuracy) == (1, 0)


def test_numbers_in_rows_are_codes_even_when_the_labels_are_numbers():
    tree = treegen.DecisionTree("t", [0, 1, 1], [7, -1], [[0, 1, 2]], ["gear"], [[2, 1, 0]])
    assert list(tree.predict([[0], [1], [2]])) == [7, -1, -1]


def test_takes_arrays_one_row_and_labels():
    tree = build(attributes=np.array(TENNIS["attributes"]), outputs=np.array(TENNIS["outputs"], float))
    assert list(tree.predict([0, 0, 0])) == ["no"]
    assert list(tree.predict([["rain", "high", "weak"]])) == ["yes"]
    assert list(tree.predict([])) == []


def test_saved_tree_loads_and_answers_alike(tmp_path):
    build().save(tmp_path / "tree.json")
    assert list(treegen.load(tmp_path / "tree.json").predict(ROWS)) == PLAY


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"name": "play tennis"}, "'play tennis' cannot name"),
        ({"outputs": []}, "outputs is empty"),
        ({"outputs": [0] * 13 + [2]}, r"outputs\[13\] is 2, but output_labels"),
        ({"outputs": ["no"] * 14}, r"outputs\[0\] is 'no'"),
        ({"outputs": [0, -1] * 7}, r"outputs\[1\] is -1"),
        ({"outputs": [0, 0.5] * 7}, r"outputs\[1\] is 0.5"),
        ({"outputs": [0, np.nan] * 7}, r"outputs\[1\] is nan"),
        ({"output_labels": "ny"}, "output_labels must be a list"),
        ({"output_labels": ["no", "no"]}, r"output_labels\[1\] repeats output_labels\[0\]"),
        ({"output_labels": ["no", None]}, r"output_labels\[1\] is None"),
        ({"attributes": ROWS}, "attributes has 14 items.*list of columns"),
        ({"attributes": [[0] * 14, [0] * 13, [0] * 14]}, r"attributes\[1\] \('humidity'\) has 13"),
        ({"attributes": [[0] * 14, [0] * 14, [0, 2] * 7]}, r"attributes\[2\]\[1\] is 2.*level_labels\[2\]"),
        ({"attributes": [0, 1, 2]}, r"attributes\[0\].* must be a list"),
        ({"attribute_labels": ["a", "b", "a"]}, r"attribute_labels\[2\] repeats"),
        ({"attribute_level_labels": [["a"], ["b"]]}, "attribute_level_labels has 2 items, but needs 3"),
        ({"attribute_level_labels": ["ab", "cd", "ef"]}, r"attribute_level_labels\[0\] must be a list"),
        ({"leave_out": 14}, "leave_out must be at most 13"),
        ({"leave_out": 0.2}, "leave_out must be a whole number"),
    ],
)
def test_errors_name_the_argument_and_position(changes, words):
    with pytest.raises(treegen.InputError, match=words):
        build(**changes)


@pytest.mark.parametrize(
    ("rows", "words"),
    [([[0, 0]], r"rows\[0\] has 2 items"), ([[0, 0, -1]], r"rows\[0\]\[2\] is -1"), ([[256, 0, 0]], "256")],
)
def test_bad_rows_are_refused(rows, words):
    with pytest.raises(treegen.InputError, match=words):
        build().predict(rows)
