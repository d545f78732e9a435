import json
import re
import subprocess
from dataclasses import replace

import pytest
import serial

from tests.codegen.test_stages import with_trigger
from tests.device.projects import labelled_model, treegen
from tests.made_samples import random_window_model
from tests.random_models import random_model
from treegen import InputError, generate, validate, write_project
from treegen.boards import BOARDS
from treegen.device.link.ports import BAUD
from treegen.device.platformio import build
from treegen.device.simulate.virtual import virtual_board

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


def run(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def succeed(*command, cwd=None):
    done = run(*command, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture
def saved(tmp_path):
    labelled_model().save(tmp_path / "m.json")
    return tmp_path / "m.json"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return generate(labelled_model(), tmp_path_factory.mktemp("libraries") / "m", "library")


def test_a_path_ending_in_h_is_one_header(saved, tmp_path):
    assert treegen("generate", saved, "-o", tmp_path / "out" / "rf.h").exit_code == 0
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["rf.h"]
    assert (
        (tmp_path / "out" / "rf.h")
        .read_text()
        .startswith(write_project(labelled_model(), tmp_path).header.read_text())
    )


@pytest.mark.parametrize("name", ["m.h", "m.py"])
def test_a_single_file_replaces_only_what_was_generated(tmp_path, name):
    path = generate(labelled_model(), tmp_path / name)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    generate(random_model(1), path)
    path.write_text(edited := "\n" + path.read_text())
    with pytest.raises(InputError, match="your own work"):
        generate(random_model(1), path)
    generate(random_model(1), path, force=True)
    assert (tmp_path / f"{name}.1.bak").read_text() == edited


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "m.h", "--rate", "5"], "--rate is for a project"),
        (["-o", ".", "--format", "header"], "is a folder"),
    ],
)
def test_bad_usage(saved, monkeypatch, options, message):
    monkeypatch.chdir(saved.parent)
    result = treegen("generate", saved, *options)
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize(
    ("input_type", "style", "compiler"),
    [("float", "soft", "gcc -std=c99"), ("int32", "regression", "g++ -xc++")],
)
def test_the_self_test_passes_and_catches_a_wrong_header(tmp_path, input_type, style, compiler):
    model = random_model(2, input_type=input_type, style=style, trees=3, leaves=12)
    generate(model, tmp_path, "library")
    command = [*compiler.split(), *STRICT, "test/self_test.c", "-o", "self_test"]
    succeed(*command, cwd=tmp_path)
    assert "PASSED" in succeed(tmp_path / "self_test").stdout
    generate(replace(model, trees=model.trees[1:]), tmp_path / "src" / "m.h", force=True)
    succeed(*command, cwd=tmp_path)
    assert run(tmp_path / "self_test").returncode == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_window_models_push_is_checked_in_c_and_micropython(tmp_path, seed):
    model = with_trigger(seed)[0] if seed == 1 else random_window_model(seed)
    generate(model, tmp_path, "library")
    succeed("gcc", "-std=c99", *STRICT, "test/self_test.c", "-o", "self_test", cwd=tmp_path)
    succeed(tmp_path / "self_test")
    module = generate(model, tmp_path / "m.py")
    assert validate(module, model=model).passed
    if seed == 0:
        module.write_text(module.read_text().replace("_wanted -= 1", "_wanted -= 2"))
        assert [check.title for check in validate(module, model=model).failed_checks] == ["push"]


def test_a_library_is_a_cmake_target(library, tmp_path):
    (tmp_path / "main.c").write_text(
        '#include "m_self_test.h"\nint main(void) { return m_self_test() != 0; }\n'
    )
    (tmp_path / "CMakeLists.txt").write_text(
        f'cmake_minimum_required(VERSION 3.13)\nproject(app C)\nadd_subdirectory("{library}" m)\n'
        "add_executable(app main.c)\ntarget_link_libraries(app PRIVATE treegen::m)\n"
        "enable_testing()\nadd_test(NAME app COMMAND app)\n"
    )
    for source, folder in ((tmp_path, tmp_path / "app"), (library, tmp_path / "alone")):
        succeed("cmake", "-S", source, "-B", folder)
        succeed("cmake", "--build", folder)
        succeed("ctest", "--no-tests=error", cwd=folder)


def test_a_library_registers_itself_when_read_as_esp_idf_first_reads_it(library, tmp_path):
    """That is in script mode, where `project` and `add_library` are errors."""
    (tmp_path / "scan.cmake").write_text(
        'macro(idf_component_register)\nmessage("${ARGV}")\nreturn()\nendmacro()\n'
        f'include("{library}/CMakeLists.txt")\n'
    )
    assert succeed("cmake", "-P", tmp_path / "scan.cmake").stderr.strip() == "INCLUDE_DIRS;src"


@pytest.mark.parametrize("example", ["Predict", "SelfTest"])
def test_a_librarys_examples_build_as_the_arduino_ide_builds_them(library, tmp_path, example):
    command = (
        "arduino-builder -compile -hardware /usr/share/arduino/hardware -hardware /usr/share/arduino-builder "
        "-tools /usr/bin -fqbn arduino:avr:uno -warnings all "
        "-prefs=compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__ -libraries"
    )
    done = succeed(
        *command.split(),
        library.parent,
        "-build-path",
        tmp_path,
        library / "examples" / example / f"{example}.ino",
    )
    assert str(library) not in done.stderr and "WARNING" not in done.stdout


def test_platformio_builds_a_library_whose_self_test_passes_on_a_simulated_uno(tmp_path):
    write_project(random_model(0, "app", leaves=2), tmp_path)
    library = generate(
        random_model(4, input_type="float", style="soft", leaves=12), tmp_path / "lib" / "m", "library"
    )
    (library / "examples" / "SelfTest").rename(tmp_path / "SelfTest")
    with (
        virtual_board(BOARDS["uno"], build(tmp_path, "SelfTest").image) as port,
        serial.Serial(port, BAUD, timeout=60) as line,
    ):
        line.readline()  # may have begun before the port was open
        assert line.readline().startswith(b"PASSED: 0 wrong")


def test_validate_runs_a_module_on_micropython(saved, tmp_path):
    module = tmp_path / "fan.py"
    assert treegen("generate", saved, "-o", module, "--optimize", "speed").exit_code == 0
    result = treegen("validate", module, "--json")
    found = json.loads(result.stdout)
    assert result.exit_code == 0 and "MicroPython" in found["device"]
    assert (found["rows"], found["mismatches"]) == (len(labelled_model().holdout), 0)

    text = module.read_text()
    for edited in (re.sub(r"(if v\S+) <=", r"\1 >", text), text.replace("LABELS = (", "LABELS = (0, ")):
        module.write_text(edited)
        assert treegen("validate", module).exit_code == 1
    module.write_text(text + "1 / 0\n")
    assert "ZeroDivisionError" in treegen("validate", module).stderr
    random_model(0).save(saved)
    assert "Name it with --model" in treegen("validate", module).stderr
    assert treegen("validate", module, "--model", saved).exit_code == 3
