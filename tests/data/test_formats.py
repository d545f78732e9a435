"""However a table is saved, it reads as its clean twin."""

import io

import numpy as np
import pandas as pd
import pytest

from treegen import InputError, read_table
from treegen.data import size_limits as limits
from treegen.data.read.formats import body
from treegen.data.read.rows import read_rows

NAMES = ["temp °C", "light", "room", "state"]
ROWS = [
    [
        f"{15 + (n * 37 % 101) / 8:g}",
        str(n * 577 % 3001),
        ["hall", "café", "back room"][n % 3],
        ["on", "off"][n % 2],
    ]
    for n in range(1, 25)
]


def joined(separator=",", decimal=".", names=NAMES, end="\n"):
    rows = [[row[0].replace(".", decimal), *row[1:]] for row in ROWS]
    return "".join(separator.join(row) + end for row in [names, *rows] if row)


CLEAN = joined()
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


def assert_twin(table, names=NAMES):
    assert [*table.schema.names, table.schema.target.name] == names
    assert [column.levels for column in table.schema.inputs] == [None, None, ("back room", "café", "hall")]
    assert [column.whole for column in table.schema.inputs[:2]] == [False, True]
    assert not any(column.optional for column in table.schema.inputs)
    assert table.x.tolist() == [
        [float(a), int(b), ["back room", "café", "hall"].index(c)] for a, b, c, _ in ROWS
    ]
    assert [table.schema.classes[code] for code in table.y] == [row[3] for row in ROWS]


TWINS = {
    "clean": CLEAN,
    "crlf": joined(end="\r\n"),
    "cr": joined(end="\r"),
    "no final newline": CLEAN[:-1],
    "tabs": joined("\t"),
    "pipes": joined(" | "),
    "german": joined(";", ","),
    "semicolons and points": joined(";"),
    "quoted decimal commas": '"' + joined('","', ",", end='"\n"')[:-1],
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": joined("\t", ",", end="\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "windows-1252": joined(";", ",").encode("cp1252"),
    "sep line": "sep=;\r\n" + joined(";", ",", end="\r\n"),
    "title": "Readings, by room\n\n" + CLEAN,
    "padded title": "Readings;;;\n;;;\n" + joined(";", ","),
    "export details": "Logger:,A7\nRate:,10\n" + CLEAN,
    "groups": "Sensors,Sensors,Place,Place\n" + CLEAN,
    "units": f"{HEADER}\n°C,lux,,\n{BODY}",
    "empty rows": CLEAN.replace("off\n", "off\n,,,\n\n  \n"),
    "padded cells": joined("  , ", end=" \n"),
    "trailing separator": joined(end=",\n"),
    "trailing separator in rows": HEADER + "\n" + joined(names=[], end=",\n"),
    "repeated header": HEADER + "\n" + BODY.replace("on\n", f"on\n{HEADER}\n", 1),
    "comments": "# a note\n# " + CLEAN + "# the end\n",
    "spellings": CLEAN.replace(",on\n", ",ON \n", 2)
    .replace("café", "cafe\u0301", 1)
    .replace("k r", "k\xa0r", 1),
    "thousands": joined(";", ",").replace(";1154;", ";1.154;").replace(";1731;", ";1 731;"),
    "control characters": "\0" + CLEAN.replace("on\n", "on\x03\n\x1b[0m") + "\0" * 512 + "\x1a",
    "messages": CLEAN.replace("off\n", "off\nNo answer, trying again\n"),
    "damaged lines": CLEAN + "1,2,on\n1,2,hall,on1,2,hall,on\n1.5-2.25,,hall,on\nSensor,lost,so,waiting\n",
    "total": CLEAN + "512.5,30000,Total,\n",
    "quoted lines": "".join(f'"{line}"\n' for line in CLEAN.splitlines()),
    "pandas index": "".join(f"{at - 1 if at else ''},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
}


@pytest.mark.parametrize("large", [0, body.LARGE])
@pytest.mark.parametrize("form", TWINS)
def test_twins(form, large, read, tmp_path, monkeypatch):
    monkeypatch.setattr(body, "LARGE", large)
    assert_twin(table := read(TWINS[form]))
    assert (read_rows(table.schema, tmp_path / "table.csv") == table.x).all()


LOGS = {
    "plain": BODY,
    "boot message and cut lines": "Starting up\nom,on\n" + BODY + "17.5,3",
    "monitor time stamps": "".join(
        f"12:00:{at:02}.123 -> {line}\r\n" for at, line in enumerate(BODY.splitlines())
    ),
    "tabs": joined("\t", names=[]),
    "spaces": joined("  ", names=[]).replace("back room", '"back room"'),
    "german": joined(";", ",", names=[]),
}


@pytest.mark.parametrize("form", LOGS)
def test_serial_logs(form, read):
    assert_twin(read(LOGS[form]), ["column1", "column2", "column3", "column4"])


def test_streams_and_frames():
    assert_twin(read_table(io.StringIO(CLEAN)))
    assert_twin(read_table(pd.read_csv(io.StringIO(CLEAN))))


def test_workbook(tmp_path):
    path, frame = tmp_path / "book.xlsx", pd.read_csv(io.StringIO(CLEAN))
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": ["The data are on the next sheet"]}).to_excel(
            book, sheet_name="Notes", index=False
        )
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        frame.assign(light=[*frame.light[:-1], "dark"]).to_excel(book, sheet_name="Other", index=False)
    assert_twin(read_table(path))
    with pytest.raises(InputError, match="line 25, column 'light'"):
        read_table(path, sheet="other")
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="not a whole"):
        read_table(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "no rows"),
        (CLEAN + "1,2,on\n" * 19 + BODY * 2, "line 26 has 3 cells.*--skip-bad-lines"),
        ("a,b,c\n" + "x,y,p\nz,w,q\n" * 9 + "x,q\n", "line 20 has 2 cells"),
        (CLEAN + '1,2,"hall,on\n' + BODY, "line 26 has 3 cells"),
        ("\n\n" + CLEAN + "\nerr,2,hall,on\n", "line 29, column 'temp °C': 'err'.*--missing-as"),
        (CLEAN + BODY * 20 + "1,off,hall,on\n", "line 506, column 'light': 'off'"),
        ("a;b\n1,234;x\n2,500;y\n", "line 2, column 'a'.*--decimal"),
        ("a;b\n1.234;x\n2.500;y\n", "--decimal"),
        ("first,second,third,fourth\n" + CLEAN, "line 1 or line 2.*--header-line"),
        ("Readings, room 1\nx,y\n1,a\n2,b\n1,a\n2,b\n", "line 1 or line 2"),
        ("a,b,c\n" + BODY, "3 names.*4 cells"),
        (b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        (bytes(range(256)) * 9, "is not text"),
    ],
    ids=lambda value: repr(value)[-24:],
)
def test_errors_name_the_place_and_the_way_out(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content)


def test_options_settle_them(read):
    assert read("a;b\n1,234;x\n2,500;y\n", decimal=",").x.ravel().tolist() == [1.234, 2.5]
    assert read("a;b\n1,234;x\n2,500;y\n", decimal=".").x.ravel().tolist() == [1234, 2500]
    assert_twin(read("first,second,third,fourth\n" + CLEAN, header_line=2))
    assert_twin(read(CLEAN + "1,2,on\n", skip_bad_lines=True))
    assert_twin(read(joined(":").encode("cp850"), encoding="cp850", separator=":"))
    assert np.isnan(read(CLEAN + "err,-999,hall,on\n", missing_as=["err", -999]).x[-1, :2]).all()


def test_failed_readings_are_missing(read):
    assert np.isnan(read(CLEAN + "ovf,inf,hall,on\n-inf,nan,hall,on\n").x[-2:, :2]).all()


def test_what_first_shows_far_down_the_file(read):
    table = read("a;b;c\n" + "1;2;-1\n3;4;-1\n" * 200 + "1.234;0,5;+1\nNA;7;123456789\n")
    assert np.array_equal(table.x[-2:], [[1234, 0.5], [np.nan, 7]], equal_nan=True)
    assert table.schema.classes == ("-1", "+1", "123456789")


@pytest.mark.parametrize("header", ["410,435,460,label", "0,1,2,class"])
def test_names_that_are_numbers(header, read):
    assert read(header + "\n" + "5,1,7,a\n3,8,2,b\n" * 8).schema.names == header.split(",")[:-1]


def test_names_that_are_numbers_above_numbered_classes(read):
    assert read("500,550,600,fruit\n" + "5,1,7,0\n3,8,2,1\n" * 8).schema.names == ["500", "550", "600"]


def test_a_header_of_several_lines(read):
    table = read("near,far,room\nnear,2412,room\nnear,0a:1b,room\n" + "5,1,0\n3,8,1\n" * 8)
    assert (table.schema.names, len(table)) == (["near", "far"], 16)


def test_export_details_that_look_like_rows(read):
    table = read("Rate:,10\nGain,2\n\nroom,heat\n" + "hall,1.5\nloft,2.5\n" * 8)
    assert (table.schema.names, len(table)) == (["room"], 16)


def test_an_unnamed_total_is_left_out(read):
    assert len(read("size,price\n" + "1,2.5\n3,4\n" * 6 + "24,39\n")) == 12


def test_words_alone_with_and_without_a_header(read):
    rows = "sunny,hot,no\nrainy,hot,yes\nsunny,cool,yes\nrainy,cool,no\n" * 3
    assert read("outlook,heat,play\n" + rows).schema.names == ["outlook", "heat"]
    assert len(read(rows)) == 12
    assert read("x,y,label\n" + "x,y,p\ny,x,q\n" * 6).schema.names == ["x", "y"]


@pytest.mark.parametrize(
    ("encoding", "named", "labels"),
    [
        ("cp1252", None, ("año", "niño")),
        ("cp1252", None, ("b", "é")),
        ("cp1251", "cp1251", ("закрыто", "открыто")),
        ("cp932", "cp932", ("晴れ", "雨")),
    ],
)
def test_windows_code_pages(encoding, named, labels, read):
    content = ("x;y\n" + "1;{}\n2;{}\n".format(*labels) * 4).encode(encoding)
    assert read(content, encoding=named).schema.classes == labels


def test_the_same_text_is_the_same_number_on_every_path(read):
    rng = np.random.default_rng(0)
    texts = [repr(value) for value in (rng.normal(size=400) * 10.0 ** rng.integers(-20, 20, 400)).tolist()]
    plain = "x,y\n" + "".join(f"{text},a\n" for text in texts)
    arff = "@relation r\n@attribute x real\n@attribute y {a}\n@data\n" + plain[4:]
    for content in (plain, plain + ",\n", plain + "nAn,a\n", plain.replace(",", ";").replace(".", ","), arff):
        assert read(content).x[:400, 0].tolist() == list(map(float, texts))


ARFF = """% a comment
@RELATION doors
@attribute taken date "yyyy-MM-dd"
@attribute 'gap width' INTEGER % in mm
@attribute\tside {right, 'far left', NA} % as declared
@attribute class {yes, no}
@data
2020-01-01,1.5,NA,no
% another
2020-01-02,?,'far left',yes
{0 2020-01-03, 3 no}
"""


def test_arff(read):
    table = read(ARFF)
    assert table.schema.names == ["gap width", "side"]
    assert (table.schema.inputs[1].levels, table.schema.classes) == (
        ("right", "far left", "NA"),
        ("yes", "no"),
    )
    assert np.array_equal(table.x, [[1.5, 2], [np.nan, 1], [0, 0]], equal_nan=True)
    with pytest.raises(InputError, match=r"line 12.*bad nominal value"):
        read(ARFF + "2020-01-04,1,up,no\n")


RSESLIB = """# made up
missing_value ?, -999
key skip
kind DEC, no
size nu
hue c nom {"red" "pale blue"}
note text
"""
RSESLIB_ROWS = "7, b, 0.29, pale blue, x.\n\n# a comment\n8, a, -999, green, y.\n9, a, 3, ?, z.\n"


def test_rseslib(read, tmp_path):
    (tmp_path / "h.hdr").write_text(RSESLIB)
    for table in (
        read(f"\\beginheader\n{RSESLIB}\\endheader\n{RSESLIB_ROWS}".replace("\n", "\r\n")),
        read(RSESLIB_ROWS, header_file=tmp_path / "h.hdr"),
    ):
        assert (table.schema.names, table.schema.target.name) == (["size", "hue"], "kind")
        assert table.schema.inputs[1].levels == ("red", "pale blue", "green")
        assert np.array_equal(table.x, [[0.29, 1], [np.nan, 2], [3, np.nan]], equal_nan=True)
    spaced = read("\\beginheader\na nom\nb d nom\n\\endheader\n?\t1\nx  2\n")
    assert spaced.schema.inputs[0].levels == ("?", "x")  # no marker was declared


RSES = """TABLE "a b"
ATTRIBUTES 3
 size numeric 1
 'the hue' symbolic
 kind numeric 0
OBJECTS 3
0.29 "pale blue" 10
% a comment
NULL,missing,9
4 red 9
"""


def test_rses(read):
    table = read(RSES)
    assert (table.schema.inputs[1].levels, table.schema.classes) == (("pale blue", "red"), (9, 10))
    assert np.array_equal(table.x, [[0.29, 0], [np.nan, np.nan], [4, 1]], equal_nan=True)
    assert read(RSES.lower()).schema.names == table.schema.names
    with pytest.raises(InputError, match="3 objects, and holds 2"):
        read(RSES.removesuffix("4 red 9\n"))


PIECES = [
    *"\n\n ,;\t\"'{}#%?.-\\09é",
    "1e999",
    "9" * 400,
    "decision",
    "skip",
    "numeric",
    "\\endheader",
    "\r",
    "@data",
]


def mutated(text, rng):
    for _ in range(rng.integers(1, 4)):
        start = rng.integers(len(text) + 1)
        end = start + rng.choice([0, 0, 1, 5, 40, 1000], p=[0.3, 0.2, 0.25, 0.15, 0.07, 0.03])
        text = text[:start] + rng.choice(["", text[start:end] * 2, *rng.choice(PIECES, 3)]) + text[end:]
    return text


SEEDS = {
    "rseslib": f"\\beginheader\n{RSESLIB}\\endheader\n{RSESLIB_ROWS}",
    "rses": RSES,
    "arff": ARFF,
    "csv": CLEAN[:120],
    "named": "a:1 V,b = 2.5 mV,x\na:3 V,b = 4 mV,y\n" * 3,
    "json": '{"a": 1, "b": [2, 3], "c": "x"}\n{"a": 4, "c": "y"}\n' * 2,
    "log": "1 2,5 1\n3 4 0\n5 6 1\n",
}


@pytest.mark.parametrize("form", SEEDS)
def test_a_damaged_file_gives_a_table_or_a_plain_error(form):
    rng, read = np.random.default_rng(0), 0
    for _ in range(150):
        try:
            table = read_table(io.StringIO(mutated(SEEDS[form], rng)))
        except InputError:
            continue
        read += 1
        assert table.x.shape == (len(table), len(table.schema.inputs))
        assert not np.isinf(table.x).any()
    assert 10 < read < 150


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_size_limits(limit, read, monkeypatch):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match=f"limit of 3 {limit[4:].lower()}"):
        read(CLEAN)


def test_a_huge_file_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 1,000 MB"):
        read_table(tmp_path / "huge.csv")


def test_wavelengths_above_named_classes(read):
    assert read("610,680,730,fruit\n" + "5,1,7,a\n3,8,2,b\n" * 20).schema.names == ["610", "680", "730"]
    with pytest.raises(InputError, match="--header-line"):
        read("100,200,400,800\n" + "0.5,1.5,0.7,0\n0.3,0.8,0.2,1\n" * 20)


def test_a_currency_in_the_row_of_units(read):
    assert len(read("size,rooms,price\n-,-,$\n" + "50,1,700.5\n80,3,900\n" * 8)) == 16
