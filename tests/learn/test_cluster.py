"""A real Dask scheduler and two workers, all on loopback."""

import contextlib
import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, Event

import treegen
from tests.made_tables import machine_frame
from treegen.experiments import evaluate
from treegen.learn.search import cluster
from treegen.model.file import dumps

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextlib.contextmanager
def dask(folder, *arguments):
    command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
    process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    file = folder / "scheduler.json"
    with dask(folder, "scheduler", "--port", 0, "--scheduler-file", file):
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        with Client(json.loads(file.read_text())["address"], set_as_default=False) as client:
            yield client


def with_a_worker_killed(client, folder, job):
    """The job's result on two workers, of which one is killed while it holds a task."""
    address = client.scheduler.address
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(1) as thread:
        workers = {
            name: stack.enter_context(
                dask(folder, "worker", address, "--no-nanny", "--nthreads", 1, "--name", name)
            )
            for name in ("doomed", "survivor")
        }
        wait_for(lambda: len(client.nthreads()) == 2)
        (doomed,) = [
            at for at, info in client.scheduler_info()["workers"].items() if info["name"] == "doomed"
        ]
        killed = Event(client=client)
        busy = client.submit(
            Event.wait, killed, 60, workers="survivor"
        )  # so that the job starts on the other
        wait_for(lambda: any(client.processing().values()))
        running = thread.submit(job, address)
        wait_for(lambda: client.processing()[doomed] or running.done())
        assert not running.done(), running.exception()
        workers["doomed"].kill()
        killed.set()
        assert busy.result()
        result = running.result(timeout=300)
    wait_for(lambda: not client.nthreads())
    return result


def test_an_experiment_survives_a_killed_worker(client, tmp_path):
    def job(scheduler):
        table = treegen.read_table(machine_frame())
        return evaluate(table, ["tree", "forest"], folds=4, ntree=3, jobs=1, scheduler=scheduler)

    assert with_a_worker_killed(client, tmp_path, job) == job(None)


def test_a_search_survives_a_killed_worker(client, tmp_path):
    def job(scheduler):
        return dumps(treegen.train(treegen.read_table(machine_frame(80)), flash=600, scheduler=scheduler))

    assert with_a_worker_killed(client, tmp_path, job) == job(None)


def test_a_cluster_without_workers_is_refused(client, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 1)
    with pytest.raises(treegen.InputError, match="no workers"), cluster.on_cluster(client.scheduler.address):
        pass


def test_a_missing_scheduler_is_refused(monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(treegen.InputError, match="no Dask scheduler"), cluster.on_cluster(address):
            pass


@pytest.mark.parametrize("address", ["bogus://127.0.0.1:1", "127.0.0.1"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(treegen.InputError, match="no Dask scheduler"), cluster.on_cluster(address):
        pass


def test_without_dask_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(treegen.InputError, match="pip install"), cluster.on_cluster("unused"):
        pass
