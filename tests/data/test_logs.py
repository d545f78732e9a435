"""What sketches and loggers write, and the sample rate."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from treegen import InputError, read_table
from treegen.data.read.rows import read_rows

ROWS = [(20 + n * 7 % 11 / 4, n * 37 % 101 - 50, "ab"[n % 2]) for n in range(30)]


def read(text, **options):
    return read_table(io.StringIO(text), **options)


@pytest.mark.parametrize(
    ("form", "names"),
    [
        ("temp:{},tilt:{},kind:{}\n", ["temp", "tilt"]),
        ("temp:{} tilt:{} {}\r\n", ["temp", "tilt"]),
        ("Air temp = {} *C | Tilt X = {} deg | {}\n\n", ["Air temp", "Tilt X"]),
        ("Humidity: {} %  Air temp: {}C  kind: {}\n", ["Humidity", "Air temp"]),
        ("T1:\t{}\tT2:\t{}\t{}\n", ["T1", "T2"]),
        ("12:00:01.250 -> a0:{}, a1:{}, {},\n", ["a0", "a1"]),
        (">temp:{}\n>tilt:{} {}\n-----\n", ["temp", "tilt"]),
        ("Temperature = {} *C\nPressure = {} hPa, {}\n\n", ["Temperature", "Pressure"]),
        ('{{"kind": "{2}", "temp": {0}, "acc": {{"x": {1}}}}}\n', ["temp", "acc.x"]),
        ("{{'temp': {}, 'acc': [{}], 'kind': '{}'}}\n", ["temp", "acc.0"]),
        ("[10:00:01.250] Accel: X: {} Y: {} {}\n", ["Accel X", "Y"]),
        ("\x1b[0;32mI (1520) imu: x={} y={} k={}\x1b[0m\n", ["x", "y"]),
        ("Heat: {}°C {}°F  Room: {}\n", ["Heat", "column2"]),
        ("[2024-05-01 10:00:01] {},{},{};\n", ["column1", "column2"]),
        ("Sensor 1: {} Sensor 2: {} Class: {}\n", ["Sensor 1", "Sensor 2"]),
        ("Temp: {} C\nTilt: {}\nLabel: {}\n\n", ["Temp", "Tilt"]),
        ("acc=({}, {}) pose={}\n", ["acc", "column2"]),
        ("<{},{},{}>\n", ["column1", "column2"]),
        ("b'{},{},{}\\r\\n'\n", ["column1", "column2"]),
        ("({}, {}, {})\n", ["column1", "column2"]),
    ],
)
@pytest.mark.parametrize("opening", ["", "Starting v2\nError: no card\nclk_drv:0x00,q_drv:0x00,d_drv:0x00\n"])
def test_lines(form, names, opening):
    text = opening + "".join(form.format(*row) for row in ROWS) + form.format(*ROWS[0])[:3]
    table = read(text)
    assert table.schema.names == names
    assert table.x.tolist() == [list(row[:2]) for row in ROWS]
    assert [table.schema.classes[code] for code in table.y] == [row[2] for row in ROWS]
    assert (read_rows(table.schema, io.StringIO(text)) == table.x).all()


def test_a_unit_that_changes_is_refused():
    with pytest.raises(InputError, match="more than one unit"):
        read("u:900 mV,k:a\nu:1.2 V,k:b\n" * 5)


def test_a_key_that_a_line_lacks_is_missing():
    table = read('{"room": "a", "p": -40}\n{"room": "b", "q": -50, "p": null}\n')
    np.testing.assert_array_equal(table.x, [[-40, np.nan], [np.nan, -50]])
    np.testing.assert_array_equal(read_rows(table.schema, io.StringIO('{"q": 1}')), [[np.nan, 1]])


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "document", [[{"a": 1, "b": "x"}] * 3, {"a": [1, 2]}, [[1, 2], [3, 4]], {"payload": 1}]
)
def test_other_json_is_refused_as_json(document, indent):
    with pytest.raises(InputError, match="is JSON"):
        read(json.dumps(document, indent=indent))


def test_json_lines_with_several_keys_of_text_need_a_target():
    with pytest.raises(InputError, match="--target 'room'"):
        read('{"room": "a", "note": "x", "p": 1}\n{"room": "b", "note": "y", "p": 2}\n')
    with pytest.raises(InputError, match="is JSON"):
        read('// one document\n{"values": [1, 2]}\n')


def test_edge_impulse(tmp_path):
    payload = {
        "interval_ms": 16,
        "sensors": [{"name": "accX"}, {"name": "accY"}],
        "values": [[1, 2.5], [3, 4]],
    }
    (tmp_path / "wave.3f9a.json").write_text(json.dumps({"signature": "0", "payload": payload}, indent=1))
    table = read_table(tmp_path / "wave.3f9a.json")
    assert (table.schema.names, table.schema.classes, table.schema.rate) == (
        ["accX", "accY"],
        ("wave",),
        62.5,
    )
    assert table.x.tolist() == payload["values"]


def timed(name, times, **options):
    frame = pd.DataFrame({name: times, "x": np.sin(np.arange(len(times))), "y": "a"})
    return read(frame.to_csv(index=False), **options)


COUNT = np.arange(400)


@pytest.mark.parametrize(
    ("name", "times", "rate"),
    [
        ("timestamp", COUNT * 20, 50),
        ("millis", 5000 + COUNT * 10 + COUNT % 2, 100),
        ("time_us", COUNT * 2500, 400),
        ("Time (s)", COUNT / 8, 8),
        ("ms", (COUNT / 0.7).astype(int), 700),
        ("millis", np.r_[COUNT[:200], COUNT[:200]] * 20, 50),
        ("millis", COUNT // 4 * 80, 50),
        ("when", 1_700_000_000_000 + COUNT * 40, 25),
        ("when", pd.date_range("2024-01-01", periods=400, freq="100ms"), 10),
        ("time", COUNT, None),
    ],
)
def test_the_rate_comes_from_a_clock(name, times, rate):
    table = timed(name, times)
    assert table.schema.names == ["x"]
    assert table.schema.rate == (rate and pytest.approx(rate, rel=0.01))


def test_the_rate_comes_from_a_serial_monitors_stamps():
    lines = (f"10:00:{n // 2 * 0.1:06.3f} -> {n * 7 % 11},{'ab'[n % 2]}\n" for n in range(100))
    assert read("".join(lines)).schema.rate == 20


def test_a_given_rate_must_agree():
    assert timed("millis", COUNT * 20, rate=51).schema.rate == 51
    assert timed("time", COUNT * 20, rate=0.05).schema.rate == 0.05  # it settles the unit
    with pytest.raises(InputError, match=r"--rate is 100.*50 Hz.*'millis'"):
        timed("millis", COUNT * 20, rate=100)
    stated = "x,y\n# rate: 25 Hz\n1,a\n2,b\n"
    assert read(stated).schema.rate == 25
    with pytest.raises(InputError, match=r"--rate is 50.*25 Hz"):
        read(stated, rate=50)
    with pytest.raises(InputError, match="one rate"):
        read(stated + "# rate: 50 Hz\n3,a\n")


def test_time_breaks_at_a_pause():
    ticks = timed("millis", COUNT * 20 + 5000 * (COUNT >= 150)).ticks
    assert np.flatnonzero(np.diff(ticks) != 1).tolist() == [149]


def test_pauses_between_gestures_do_not_lower_the_rate():
    lines = (f"10:00:{n / 50 + n // 100 * 5:06.3f} -> {n * 7 % 11},{'ab'[n % 2]}\n" for n in range(300))
    table = read("".join(lines))
    assert (table.schema.rate, np.flatnonzero(np.diff(table.ticks) != 1).tolist()) == (50, [99, 199])


@pytest.mark.parametrize("takes", [3, 300])
def test_a_line_of_dashes_parts_takes(takes):
    take = "-,-,-\n" + "".join("{},{},{}\n".format(*row) for row in ROWS)
    table = read(take * takes)
    assert (len(table), np.count_nonzero(np.diff(table.ticks) != 1)) == (30 * takes, takes - 1)


@pytest.mark.parametrize("line", ["1,2,si", "1,2,sitsit", "1,2,sitRebooting", "1,2Starting,sit"])
def test_a_torn_label_is_no_class(line, caplog):
    rows = [f"{a},{b},{'jog' if n < 15 else 'sit'}\n" for n, (a, b, _) in enumerate(ROWS)]
    assert read("".join(rows) + line).schema.classes == ("jog", "sit")
    assert "1 damaged line" in caplog.text
    assert len(read("".join(rows) + "1,2,sit up").schema.classes) == 3


def test_a_time_in_brackets_gives_the_rate():
    table = read("".join(f"[{20 * n}] a={a} b={b} k={k}\n" for n, (a, b, k) in enumerate(ROWS)))
    assert (table.schema.names, table.schema.rate) == (["a", "b"], 50)
