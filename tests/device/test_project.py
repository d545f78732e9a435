import errno
import itertools
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from tests.device.projects import labelled_model, treegen
from treegen.boards import BOARDS
from treegen.device.platformio import read_settings
from treegen.device.project import read_project, write_project
from treegen.errors import DoesNotFit, InputError


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit(path):
    path.write_text(path.read_text() + "// mine\n")


def test_the_same_model_gives_the_same_bytes(tmp_path):
    project = write_project(labelled_model(), str(tmp_path / "a"))
    write_project(labelled_model(), tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert {"platformio.ini", "m/m.ino", "m/m.h", "m_example/m_example.ino"} <= set(contents(tmp_path / "a"))
    assert read_project(tmp_path / "a") == project


def test_a_new_model_replaces_untouched_files_and_keeps_an_edited_example(tmp_path, caplog):
    model = labelled_model()
    project = write_project(model, tmp_path)
    edit(project.example / "m_example.ino")
    project.header.write_bytes(old := project.header.read_bytes().replace(b"\n", b"\r\n"))
    write_project(replace(model, trees=model.trees[:1]), tmp_path)
    assert project.header.read_bytes() == (project.example / "m.h").read_bytes() != old
    assert (project.example / "m_example.ino").read_text().endswith("// mine\n")
    assert "Keeping your edited" in caplog.text


@pytest.mark.parametrize(("file", "board"), [("m/m.h", "uno"), ("platformio.ini", "leonardo")])
def test_an_edit_in_the_way_stops_everything_until_forced(tmp_path, file, board):
    labelled_model().save(saved := tmp_path / "model.json")
    folder = tmp_path / "out"
    assert treegen("generate", saved, "-o", folder).exit_code == 0
    edit(folder / file)
    before = contents(folder)
    refused = treegen("generate", saved, "-o", folder, "--board", board)
    assert refused.exit_code == 2 and file in refused.stderr and "--force" in refused.stderr
    assert contents(folder) == before
    assert treegen("generate", saved, "-o", folder, "--board", board, "--force").exit_code == 0
    assert contents(folder)[f"{file}.1.bak"] == before[file] != contents(folder)[file]


def test_files_that_treegen_never_wrote_are_the_users(tmp_path):
    (tmp_path / "platformio.ini").write_text("[env:mine]\n")
    with pytest.raises(InputError, match=r"platformio\.ini"):
        write_project(labelled_model(), tmp_path)
    assert contents(tmp_path) == {"platformio.ini": b"[env:mine]\n"}


@pytest.mark.parametrize(
    ("board", "platform"),
    [
        *((board.id, board.platform or "") for board in BOARDS.values() if board.has_serial),
        ("teensy36", "teensy"),
        ("pro8MHzatmega328", "atmelavr"),
        ("installed_one", "theirs"),
        ("unheard_of", ""),
    ],
)
def test_every_board_gets_a_project(tmp_path, monkeypatch, board, platform):
    monkeypatch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path))
    (installed := tmp_path / "platforms/theirs@1.0/boards").mkdir(parents=True)
    (installed / "installed_one.json").write_text("{}")
    write_project(labelled_model(), tmp_path / "out", board)
    settings = read_settings(tmp_path / "out")
    assert (settings.board, settings.platform, settings.sketch) == (board, platform, "m")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"board": "uno\nextra_scripts = x.py"}, "board ID"),
        ({"board": "other", "platform": "a\nb = c"}, "platform"),
    ],
)
def test_text_cannot_add_settings(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        write_project(labelled_model(), tmp_path, **options)


def test_ram_is_checked_before_anything_is_written(tmp_path):
    model = labelled_model(input_type="float", width=450, rows=4)
    with pytest.raises(DoesNotFit, match="RAM"):
        write_project(model, tmp_path)
    assert not contents(tmp_path)
    assert write_project(model, tmp_path, "megaatmega2560").header.exists()


@pytest.mark.parametrize("command", ["flash", "validate"])
def test_a_folder_that_is_no_project(tmp_path, command):
    result = treegen(command, tmp_path)
    assert result.exit_code == 2 and "treegen generate" in result.stderr


@pytest.mark.parametrize(
    ("sketch", "style"), [("m", "hard"), ("m_example", "hard"), ("m_example", "regression")]
)
def test_sketches_build_as_the_arduino_ide_builds_them(tmp_path, sketch, style):
    write_project(labelled_model(style=style), tmp_path)
    os.mkdir(build := tmp_path / "build")
    command = (
        "arduino-builder -compile -hardware /usr/share/arduino/hardware -hardware /usr/share/arduino-builder "
        "-tools /usr/bin -fqbn arduino:avr:uno -warnings all "
        "-prefs=compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__ -build-path"
    )
    done = subprocess.run(
        [*command.split(), build, tmp_path / sketch / f"{sketch}.ino"], capture_output=True, text=True
    )
    assert done.returncode == 0 and (build / f"{sketch}.ino.hex").exists(), done.stderr
    assert not [line for line in done.stderr.splitlines() if "warning" in line and str(tmp_path) in line]


def test_a_full_disk_leaves_the_earlier_project_whole(tmp_path, monkeypatch):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    write_project(labelled_model(1), tmp_path)
    before, write_bytes = contents(), Path.write_bytes
    for room in itertools.count():
        writes = itertools.count()

        def write(path, data, room=room, writes=writes):
            if next(writes) >= room:
                raise OSError(errno.ENOSPC, "No space left on device")
            return write_bytes(path, data)

        monkeypatch.setattr(Path, "write_bytes", write)
        try:
            write_project(labelled_model(2), tmp_path)
            break
        except OSError:
            assert contents() == before
    assert room > 3 and contents() != before
