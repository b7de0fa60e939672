import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import dask
import psutil
import pytest
from distributed import LocalCluster

from skeinway import InputError, SkeinwayError
from skeinway.studies.baselines import baseline_run
from skeinway.studies.executors import open_executor
from skeinway.studies.runs import Runner
from skeinway.studies.scenes import TEN_BOXES
from tests.studies.toys import die, draw

ROOT = Path(__file__).parents[2]
KILLED_STUDY = """
import sys
from functools import partial
from pathlib import Path
from skeinway.studies.executors import open_executor
from skeinway.studies.runs import Runner
from tests.studies.toys import draw, hang

with open_executor() as executor:
    runs = {0: partial(draw, 0), 1: partial(hang, sys.argv[1] + "/pid")}
    Runner(Path(sys.argv[1]), executor).results(runs, "")
"""


def routes(folder, scheduler):
    runs = {seed: partial(baseline_run, TEN_BOXES, "rrt", seed) for seed in range(3)}
    with open_executor(scheduler) as executor:
        return [record["route"] for record in Runner(folder, executor).results(runs, "").values()]


def wait_until(condition):
    deadline = time.monotonic() + 40
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_cluster_and_local_processes_find_the_same(tmp_path):
    with LocalCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path / "workers",
    ) as cluster:
        remote = routes(tmp_path / "remote", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks == 3
    assert remote == routes(tmp_path / "local", None)
    assert remote[0] != remote[1]


def test_a_killed_study_leaves_its_finished_runs_and_no_worker(tmp_path):
    marker = tmp_path / "pid"
    with subprocess.Popen([sys.executable, "-c", KILLED_STUDY, tmp_path], cwd=ROOT) as study:
        try:
            wait_until(lambda: marker.exists() and marker.read_text())
            wait_until(lambda: any(tmp_path.glob("*.json")))
            worker = psutil.Process(int(marker.read_text()))
        finally:
            study.kill()
    wait_until(lambda: has_ended(worker))
    refusing = ThreadPoolExecutor()
    refusing.shutdown()
    kept = Runner(tmp_path, refusing).results({0: partial(draw, 0)}, "")
    assert kept[0]["value"] == draw(0)["value"]


def test_ctrl_c_is_left_to_the_study():
    with open_executor(workers=1) as executor:
        assert executor.submit(signal.raise_signal, signal.SIGINT).exception() is None
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, ())


def test_a_dead_worker_is_a_plain_error(tmp_path):
    with pytest.raises(SkeinwayError, match="A worker died"), open_executor() as executor:
        Runner(tmp_path, executor).results({0: partial(die)}, "")


def test_an_address_with_no_scheduler_is_bad_input():
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"), open_executor(address):
            pass


def test_local_workers_are_as_many_as_asked_and_do_not_go_with_a_scheduler():
    with open_executor(workers=1) as executor:
        assert len({job.result() for job in [executor.submit(os.getpid) for _ in range(4)]}) == 1
        assert len(multiprocessing.active_children()) == 1
    with pytest.raises(InputError, match="has its own workers"):
        open_executor("unused", 2)


def test_a_scheduler_without_dask_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"skeinway\[cluster\]"), open_executor("unused"):
        pass
