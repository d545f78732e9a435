"""What each column is taken to be."""

import io

import numpy as np
import pandas as pd
import pytest

from treegen import InputError, read_table
from treegen.data.read.tables import table_from
from treegen.data.table import Column

N = 120
RNG = np.random.default_rng(0)
SENSOR = RNG.normal(size=N).round(3)
MILLIS = 1500 + np.cumsum(RNG.integers(99, 103, N))


def read(columns, /, **options):
    frame = pd.DataFrame({name: np.resize(np.array(cells, object), N) for name, cells in columns.items()})
    return read_table(io.StringIO(frame.to_csv(index=False)), **options)


def classes(labels, **options):
    return read({"x": SENSOR, "y": labels}, **options).schema.target.levels


def first_input(cells, **options):
    return read({"x": cells, "z": SENSOR, "y": ["a", "b"]}, **options).schema.inputs[0]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["NA", "None", "null", "EU"], ("EU", "NA", "None", "null")),
        (["Yes", "Yes", "yes", "yes ", "Yes", "No"], ("No", "Yes")),
        (["a", "A", "b"], ("A", "a", "b")),
        (["10", "9", "-1"], (-1, 9, 10)),
        (["010", "09"], ("09", "010")),
        (["1.0", "2.0"], (1.0, 2.0)),
        (["1", "1", "1.0", "2"], (1, 2)),
        (["TRUE", "FALSE"], ("FALSE", "TRUE")),
        (["1", "2", "None"], ("1", "2", "None")),
        (range(40), tuple(range(40))),
        (SENSOR, None),
        (RNG.integers(14, 36, N), None),
        (RNG.integers(2000, size=N), None),
    ],
)
def test_classes(labels, expected):
    assert repr(classes(labels)) == repr(expected)


def test_the_task_can_be_forced():
    assert classes([1, 2, 3], task="regression") is None
    assert classes(["0.50", "1.25"], task="classification") == ("0.50", "1.25")
    assert classes(["0.5", "1.5"], nominal="y") == (0.5, 1.5)
    assert classes(["Yes", "yes"], exact_labels=True) == ("Yes", "yes")


def test_rows_without_a_target_are_left_out(caplog):
    table = read({"x": [1, 2, 99, ""], "y": ["a", "b", "?", ""]})
    assert (len(table), table.schema.inputs[0]) == (N // 2, Column("x", None, True, False, 1, 2))
    assert "30 rows with no target" in caplog.text


def test_input_kinds():
    assert first_input([3, "NA", -7, ""]) == Column("x", None, True, True, -7, 3)
    assert first_input([2, 4, "more"]).levels == ("2", "4", "more")
    assert first_input(["None", "Low", "?"]) == Column("x", ("Low", "None"), optional=True)
    assert first_input([10, 9, "NA"], nominal="x") == Column("x", (9, 10), optional=True)


@pytest.mark.parametrize(
    "cells",
    [[*SENSOR[1:], "err"], ["err", *[0, 1] * 60], [*SENSOR[:30], *["off"] * 90], [f"{v} cm" for v in SENSOR]],
)
def test_words_never_turn_readings_into_levels(cells):
    with pytest.raises(InputError, match=r"line \d+, column 'x'.*--nominal 'x'"):
        first_input(cells)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("k", range(1, N + 1)),
        ("SampleID", RNG.permutation(10_000)[:N]),
        ("row", np.cumsum(RNG.integers(1, 9, N))),
        ("Day", [f"D{n}" for n in range(N)]),
        ("millis", MILLIS[: N // 3]),
        ("k", MILLIS),
        ("Time (s)", np.arange(N) / 10),
        ("t", np.arange(N) // 4),
        ("when", 1_700_000_000 + 60 * np.arange(N)),
        ("when", [f"2024-05-01 10:{n // 4:02}:00" for n in range(N)]),
    ],
)
def test_bookkeeping_is_left_out_and_reported(name, cells, caplog):
    columns = {name: cells, "x": SENSOR, "y": ["a", "b"]}
    assert read(columns).schema.names == ["x"]
    assert f"--keep {name!r}" in caplog.text
    assert read(columns, keep=name).schema.names == read(columns, nominal="all").schema.names == [name, "x"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("temperature", np.sort(SENSOR)),
        ("humidity", np.linspace(20, 60, N)),
        ("distance", np.sort(RNG.permutation(4000)[:N])),
        ("timestamp", RNG.permutation(MILLIS)),
        ("echo_micros", RNG.permutation(4000)[:N]),
        ("NO", RNG.permutation(4000)[:N]),
        ("x1", RNG.permutation(N)),
        ("echo_time", RNG.permutation(4000)[:N]),
        ("t", 20 + np.cumsum(SENSOR).round(1)),
        ("room_id", [1, 2, 3]),
        ("index", SENSOR),
        ("constant", [9]),
    ],
)
def test_sensors_are_kept(name, cells):
    assert read({name: cells, "x": SENSOR, "y": ["a", "b"]}).schema.names == [name, "x"]


def test_a_lone_input_that_counts_is_kept_unless_its_name_says_otherwise():
    assert read({"x": range(N), "y": ["a", "b"]}).schema.names == ["x"]
    with pytest.raises(InputError, match="'id' is a row number"):
        read({"id": range(N), "y": ["a", "b"]})


@pytest.mark.parametrize("name", ["distance", "depth", "Zeit"])
@pytest.mark.parametrize("cells", [range(N), MILLIS])
@pytest.mark.parametrize("y", [np.arange(N) // 60, np.arange(N) * 1.5])
def test_a_steady_rise_that_the_target_follows_is_asked_about(name, cells, y):
    columns = {name: cells, "other": SENSOR, "y": y}
    with pytest.raises(InputError, match=f"--drop '{name}'.*--keep '{name}'"):
        read(columns)
    assert read(columns, keep=name).schema.names == [name, "other"]


@pytest.mark.parametrize(("name", "cells"), [("Id", range(N)), ("millis", MILLIS), ("arduino_time", MILLIS)])
def test_a_named_count_or_clock_is_left_out_unasked(name, cells):
    assert read({name: cells, "other": SENSOR, "y": np.arange(N) // 60}).schema.names == ["other"]


def test_rare_words_never_turn_whole_numbers_into_codes():
    with pytest.raises(InputError, match="--missing-as 'ERR'"):
        first_input([*[1, 2, 3, 4, 5] * 4, "ERR"])
    assert first_input([*[0, 1, 2] * 6, "3+"]).levels == ("0", "1", "2", "3+")


def test_a_label_that_comes_first():
    axes = {"ax": SENSOR, "ay": SENSOR[::-1], "az": SENSOR * 2}
    assert read({"Label": ["a", "b"], **axes}).schema.target.name == "Label"
    for first in ({"class": ["a", "b"]}, {"move": ["a", "b"]}):
        with pytest.raises(InputError, match=f"--target '{next(iter(first))}'"):
            read(first | axes)
    assert read({"sex": ["f", "m", "m"], "size": SENSOR, "mass": SENSOR * 2}).schema.target.name == "mass"


@pytest.mark.parametrize("header", [True, False])
def test_readings_alone_are_not_learned(header):
    text = pd.DataFrame(RNG.integers(40, 47, (N, 3)), columns=["s9", "s10", "s11"]).to_csv(
        None, index=False, header=header
    )
    with pytest.raises(InputError, match=r"no label.*one class's file"):
        read_table(io.StringIO(text))
    table = read_table(io.StringIO(text), task="anomaly")
    assert (table.x.shape, table.labelled) == ((N, 3), False)


@pytest.mark.parametrize(("name", "cells"), [("id", range(N)), ("millis", MILLIS)])
def test_bookkeeping_is_the_target_only_if_named(name, cells):
    columns = {"x": SENSOR, "y": ["a", "b"], name: cells}
    with pytest.raises(InputError, match=f"last one, '{name}'.*--target"):
        read(columns)
    assert not read(columns, target=name).schema.classes
    assert read(columns | {name: [1, 2, 3]}).schema.classes == (1, 2, 3)


def test_choosing_columns():
    columns = {"a": [1, 2], "b, c": [3, 4], "d": [5, 6], "e": [7, 8]}
    assert read(columns, target="A", columns="e,d").schema.names == ["d", "e"]
    assert read(columns, drop="b, c").schema.names == ["a", "d"]
    assert read(columns, drop=["e"]).schema.target.name == "d"
    assert [c.is_nominal for c in read(columns, nominal="all", numeric="d").schema.inputs] == [
        True,
        True,
        False,
    ]
    with pytest.raises(InputError, match=r"--nominal.*no column 'f'. It has 'a'"):
        read(columns, nominal="a,f")


def test_limits_on_levels_and_classes():
    frame = pd.DataFrame({"x": np.arange(10_001), "y": np.arange(10_001) % 5000})
    with pytest.raises(InputError, match="10,000 levels"):
        read_table(frame, nominal="x")
    with pytest.raises(InputError, match="4,096 classes"):
        read_table(frame, task="classification")


def test_frames_keep_their_types():
    frame = pd.DataFrame(
        {
            "size": pd.Categorical(["s", "l", None], ["s", "m", "l"]),
            "lit": [True, False, True],
            "count": pd.array([1, None, 3], "Int64"),
            "at": pd.date_range("2024-01-01", periods=3),
            "y": [True, False, True],
        }
    )
    table = read_table(frame)
    assert [column.levels for column in table.schema.inputs] == [("s", "m", "l"), (False, True), None]
    assert np.array_equal(table.x, [[0, 1, 1], [2, 0, np.nan], [np.nan, 1, 3]], equal_nan=True)
    assert repr(table.schema.classes) == "(False, True)"


def test_table_from_keeps_every_column_and_label():
    table = table_from([[n, "ab"[n % 2]] for n in range(12)], ["1", "?", "Yes", "yes"] * 3)
    assert (table.schema.names, table.schema.classes) == (["x0", "x1"], ("1", "?", "Yes", "yes"))
    assert table.x[3].tolist() == [3, 1]
    assert not table_from(np.eye(3), [0.5, 1, 2]).schema.classes


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1, 2], [3]], [0, 1], "row 2 has 1 value"),
        ([[1], [2]], [0], "y has 1 value"),
        ([1, 2], [0, 1], "row 1 is a single value"),
        (np.zeros((2, 2, 2)), [0, 1], "3 dimensions"),
        ([[1], [2]], [0, None], "y is missing in row 2"),
        ([[[1]], [[2]]], [0, 1], "one number or label"),
        (None, None, "must be a DataFrame"),
    ],
)
def test_table_from_errors(X, y, message):
    with pytest.raises(InputError, match=message):
        table_from(X, y)


@pytest.mark.parametrize(
    "columns",
    [
        {"Red": (30, 37), "Green": (20, 26), "Blue": (8, 14)},
        {"R": (100, 200), "G": (50, 90), "B": (20, 60)},
        {"temp": (20, 25), "hum": (40, 47)},
        {"spot": (1, 4), "netA": (-90, -40), "netB": (-90, -40)},
    ],
)
def test_a_last_reading_is_not_learned_whatever_its_name(columns):
    with pytest.raises(InputError, match=r"no label.*--target"):
        read({name: RNG.integers(*ends, N) for name, ends in columns.items()})


@pytest.mark.parametrize("labels", [range(3, 9), (0, 100, 200, 255), (2, 4), range(1, 6)])
def test_numbered_classes_are_not_taken_for_readings(labels):
    assert classes(labels) == tuple(labels)


def test_a_clock_with_fractions_and_an_unknown_name_is_asked_about():
    with pytest.raises(InputError, match="--drop 'Minuten'"):
        read({"Minuten": np.arange(N) / 2, "x": SENSOR, "y": np.arange(N) // 60})


def test_prices_with_a_currency_are_not_classes():
    with pytest.raises(InputError, match="identifier"):
        classes([f"${n}" for n in range(N)])


def test_whole_degrees_from_zero_are_a_quantity():
    degrees = RNG.permutation(N) % 30
    assert not read({"adc": 9 * degrees + SENSOR, "celsius": degrees}).schema.classes
    assert len(read({"adc": 9 * degrees + SENSOR, "label": degrees}).schema.classes) == 30
