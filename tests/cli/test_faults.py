import os
import signal
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner

from skeinway.cli.main import app

BUSY = """
import ctypes, signal, sys, time, types
signal.signal(signal.SIGINT, signal.default_int_handler)

def app(prog_name):
    try:
        {}
    except KeyboardInterrupt:
        print("Traceback", file=sys.stderr)
        raise ImportError from None

sys.modules["skeinway.cli.main"] = types.SimpleNamespace(app=app)
from skeinway.__main__ import run
run()
"""
IN_PYTHON = "print(flush=True); time.sleep(60)"
IN_NATIVE_CODE = (
    "signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT}); print(flush=True); "
    "ctypes.CDLL(None).sleep(60)"
)


@pytest.mark.parametrize("work", [IN_PYTHON, IN_NATIVE_CODE], ids=["python", "native"])
def test_ctrl_c_ends_a_command_with_one_line(work):
    command = [sys.executable, "-c", BUSY.format(work)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        began = time.monotonic()
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"Interrupted.\n", 130)
        assert time.monotonic() - began < 5


def test_a_closed_pipe_gives_a_message(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "skeinway", "init", "-o", tmp_path / "mission.yaml"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 2
    assert done.stderr == "Error: Standard output was closed before all was printed.\n"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(MemoryError(), "not enough memory"), (OSError(5, "Input/output error", "a"), "error: 'a'.")],
)
def test_a_fault_gives_a_message_that_disowns_the_old_flight(tmp_path, monkeypatch, fault, cause):
    def load(_):
        raise fault

    monkeypatch.setattr("skeinway.mission.load.load_mission", load)
    (tmp_path / "flight.skyc").write_text("old")
    result = CliRunner().invoke(app, ["plan", "mission.yaml", "-o", str(tmp_path)])
    assert result.exit_code == 2
    assert cause in result.stderr
    assert "is not this mission's answer" in result.stderr
