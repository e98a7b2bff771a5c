"""Against a real scheduler and two workers, all on the loopback address."""

import json
import socket
import subprocess
import threading

import pytest

from pet_alzheimer.runtime import cluster as clusters
from support.outputs import rows_in, started, wait_until

distributed = pytest.importorskip("distributed")
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@pytest.fixture
def cluster(tmp_path):
    """Gives the scheduler's address, and kills a worker that has a task in hand once a condition holds."""
    file = tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    processes = [started("dask", "scheduler", "--port", 0, *local, cwd=tmp_path, **QUIET)]
    try:
        wait_until(lambda: file.exists() and file.read_text().strip().endswith("}"))
        processes += [
            started("dask", "worker", "--no-nanny", "--nthreads", 1, "--name", name, *local, cwd="/", **QUIET)
            for name in "ab"
        ]
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2)
            (first,) = (where for where, about in client.scheduler_info()["workers"].items() if about["name"] == "a")

            def kill_when(condition):
                wait_until(lambda: condition() and client.processing().get(first))
                processes[1].kill()

            yield address, lambda condition: threading.Thread(target=kill_when, args=[condition]).start()
            assert processes[1].poll() is not None, "the worker was never killed"
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_training_on_a_cluster_that_loses_a_worker_gives_the_local_model(command, cohort, quick, cluster, tmp_path):
    address, kill_when = cluster
    kill_when(lambda: any(tmp_path.glob("cache/fits/*/stage-0.pt")))
    arguments = ["train", cohort, *quick, "--folds", 3, "--epochs", 2]
    assert (
        command(*arguments, "--out", tmp_path / "there", "--cache", tmp_path / "cache", "--scheduler", address)[0] == 0
    )
    assert command(*arguments, "--out", tmp_path / "here")[0] == 0
    for name in ("model.safetensors", "predictions.csv"):
        assert (tmp_path / "there" / name).read_bytes() == (tmp_path / "here" / name).read_bytes()


def test_a_batch_on_a_cluster_that_loses_a_worker_misses_no_scan(command, cohort, cluster, tmp_path, monkeypatch):
    address, kill_when = cluster
    monkeypatch.chdir(cohort.parent)
    kill_when(lambda: len(list(tmp_path.glob("there/sim*"))) > 3)
    assert command("classify", "scans", "--out", tmp_path / "there", "--scheduler", address)[0] == 0
    assert command("classify", "scans", "--out", tmp_path / "here", "--no-heatmap")[0] == 0
    there, here = (rows_in(tmp_path / out / "results.csv") for out in ("there", "here"))
    assert [row["scan"] for row in there] == [row["scan"] for row in here] and len(there) == 18
    assert [float(row["AD"]) for row in there] == pytest.approx([float(row["AD"]) for row in here], abs=1e-3)
    assert not list(tmp_path.glob("there/.*"))


def test_a_scheduler_that_does_not_answer_is_refused(command, cohort, tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "_SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        code, said = command("classify", cohort.parent / "scans", "--out", tmp_path, "--scheduler", address)
    assert code == 1 and "No Dask scheduler answers" in said
