import logging
from types import SimpleNamespace

import pytest

from tests.device.projects import labelled_model
from treegen.boards import BOARDS
from treegen.device.platformio import flash
from treegen.device.project import write_project
from treegen.device.simulate import avr
from treegen.device.simulate.virtual import virtual_board
from treegen.progress import log


@pytest.fixture(autouse=True, scope="session")
def system_toolchain(tmp_path_factory):
    """Sizes and uploads are tested with the system's packages, whatever PlatformIO has installed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLATFORMIO_CORE_DIR", str(tmp_path_factory.mktemp("platformio")))
        yield


@pytest.fixture(autouse=True)
def plain_log():
    """The command line points the log at a stream that ends with the test."""
    yield
    log.handlers = []
    log.setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def uno(tmp_path_factory):
    """A model, its project and its firmware. Tests must not change them."""
    model = labelled_model()
    project = write_project(model, tmp_path_factory.mktemp("uno"))
    return SimpleNamespace(model=model, project=project, folder=project.folder, build=flash(project.folder))


@pytest.fixture
def port(uno):
    with virtual_board(BOARDS["uno"], uno.build.image) as name:
        yield name


@pytest.fixture
def no_avr_simulator(monkeypatch):
    monkeypatch.setattr(avr, "chips", tuple)
