import io

import numpy as np
import pandas as pd
import pytest

from treegen import InputError, read_table
from treegen.data.read.rows import encode_rows, read_labelled, read_rows
from treegen.data.table import Column, Schema

SCHEMA = Schema(
    (
        Column("sky", ("sun", "rain")),
        Column("doors", ("2", "4", "more")),
        Column("gear", (5, 1)),
        Column("wind speed"),
    ),
    Column("go", ("No", "Yes")),
)
CODED = [[1, 1, 0, 2.5]]
LABELS = {"wind speed": 2.5, "gear": 5, "doors": "4", "sky": "rain"}


@pytest.mark.parametrize(
    "rows",
    [
        [["rain", "4", 5, 2.5]],
        ["RAIN ", 4, "5.0", "2.5"],
        np.array([[1, 1, 5, 2.5]]),
        np.array([["rain", "4", "5", "2.5"]]),
        LABELS,
        [LABELS],
        pd.Series(LABELS),
        pd.DataFrame([LABELS | {"other": 0}]),
        read_table(pd.DataFrame([LABELS | {"go": "No"}]), nominal="doors"),
    ],
)
def test_every_form_of_rows(rows):
    assert encode_rows(SCHEMA, rows).tolist() == CODED


def test_unseen_levels_are_missing_and_reported(caplog):
    assert np.isnan(encode_rows(SCHEMA, [["fog", None, 0, np.nan]])).all()
    assert "never saw 'fog'" in caplog.text


@pytest.mark.parametrize(("second", "coded"), [(0, [1, 0]), (2, [np.nan, np.nan]), ("sun", [np.nan, 0])])
def test_numbers_in_a_file_are_level_codes_only_if_all_are(second, coded):
    text = f"sky,doors,gear,wind speed\n1,4,5,2\n{second},4,5,2\n"
    np.testing.assert_array_equal(read_rows(SCHEMA, io.StringIO(text))[:, 0], coded)


@pytest.mark.parametrize(
    "text",
    [
        "go,Wind_Speed,gear,doors,sky,note\n,2.5,5,4,rain,7\n",
        "sky;doors;gear;wind speed\nrain;4;5;2,5\n",
        "rain,4,5,2.5\n",
        "rain,4,5,2.5,Yes\n",
    ],
)
def test_files(text):
    assert read_rows(SCHEMA, io.StringIO(text)).tolist() == CODED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sky,doors,gear,gust\nrain,4,5,2\n", "no column 'wind speed'"),
        ("a,b,c,d\nrain,4,5,2\n", "no column 'sky'"),
        ("1000,rain,4,5,2\n", "5 columns without names"),
        ("sky,doors,gear,wind speed\nrain,4,5,calm\n", "line 2, column 'wind speed'"),
        ("sky,doors,gear,wind speed,wind speed\nrain,4,5,1,2\n", "more than one column 'wind speed'"),
    ],
)
def test_errors(text, message):
    with pytest.raises(InputError, match=message):
        read_rows(SCHEMA, io.StringIO(text))


def test_every_row_gets_an_answer():
    rows = read_rows(SCHEMA, io.StringIO("sky,doors,gear,wind speed\n?,?,?,?\nsun,2,1,\nsun,2,1,3\n"))
    assert np.isnan(rows).sum(axis=1).tolist() == [4, 1, 0]
    assert read_rows(SCHEMA, io.StringIO("sky,doors,gear,wind speed\n")).shape == (0, 4)
    one = Schema((Column("x"),), SCHEMA.target)
    assert read_rows(one, io.StringIO("x\n1,5\n2\n")).ravel().tolist() == [1.5, 2]


def test_labelled_rows():
    text = "sky,doors,gear,wind speed,go\n" + "".join(
        f"sun,2,1,3,{go}\n" for go in ("yes", "", "Maybe", "No")
    )
    assert read_labelled(SCHEMA, io.StringIO(text)).y.tolist() == [1, -1, 0]


@pytest.mark.parametrize("inputs", [["a"], ["a", "b"]])
def test_a_row_of_missing_values_keeps_its_place(inputs):
    schema = Schema(tuple(map(Column, inputs)), Column("y"))
    frame = pd.DataFrame({name: [np.nan, 1, np.nan, 2, np.nan] for name in inputs})
    x = read_rows(schema, io.StringIO(frame.to_csv(index=False) + "\n"))
    np.testing.assert_array_equal(x, frame)
    with_target = frame.assign(y=frame.a).to_csv(index=False)  # there it is a spreadsheet's empty row
    assert len(read_rows(schema, io.StringIO(with_target))) == 2
