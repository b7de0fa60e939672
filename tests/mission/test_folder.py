import errno
import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from skeinway.core.errors import InputError
from skeinway.formats.io.atomic_folder import WORK, held
from skeinway.planning.output_folder import replace_output
from tests.faults import before_each_operation, contents, filled, left_by_kills

RUNS = {
    "oldest": ["flight.skyc", "flight.kml"],
    "old": ["flight-1.skyc", "flight-2.skyc", "flight.npz", "report.html"],
    "new": ["flight-1.skyc", "flight-2.skyc", "flight.csv.zip", "report.html"],
    "failed": [],
    "next": ["flight.skyc", "report.html"],
}


def write(folder, run):
    replace_output(folder, dict.fromkeys(RUNS[run], run.encode()), {"launchable": run})


def run_in(folder):
    """The one run that has files in a folder, and whether it is whole."""
    files = {path.name: path.read_text() for path in folder.glob("*.*") if path.is_file()}
    runs = {text.split('"')[3] if "{" in text else text for text in files.values()}
    assert len(runs) <= 1
    run = runs.pop() if runs else None
    assert "flight-1.skyc" not in files or "flight-2.skyc" in files
    assert "summary.json" not in files or set(files) == {*RUNS[run], "summary.json"}
    return run if "summary.json" in files else None


def whole_runs(folder):
    return run_in(folder), run_in(folder / "previous")


@pytest.fixture
def out(tmp_path):
    write(tmp_path / "out", "oldest")
    write(tmp_path / "out", "old")
    return tmp_path / "out"


@pytest.mark.parametrize("run", ["new", "failed"])
def test_a_kill_anywhere_leaves_the_earlier_run_whole_and_the_next_plan_clears_up(out, run):
    states = left_by_kills(out, lambda: write(out, run))
    assert len(states) > 15
    assert whole_runs(out) == (run, "old")
    for number, state in enumerate(states):
        folder = filled(out.with_name(str(number)), state)
        here, previous = whole_runs(folder)
        assert "old" in (here, previous)
        write(folder, "next")
        assert whole_runs(folder) == ("next", "new" if here == "new" else "old")
        assert [path.name for path in (folder / WORK).iterdir()] == ["plan.lock"]


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failure_of_any_operation_is_reported_and_keeps_the_earlier_run(out, fault):
    before = contents(out)
    for turn in itertools.count():
        folder, count = filled(out.with_name(str(turn)), before), itertools.count()

        def fail(turn=turn, count=count):
            if next(count) == turn:
                raise fault

        try:
            with before_each_operation(fail):
                write(folder, "new")
            assert whole_runs(folder) == ("new", "old")
        except (InputError, KeyboardInterrupt) as error:
            assert error is fault or "No space left" in str(error)
            assert "old" in whole_runs(folder)
        if next(count) <= turn:
            break
    assert turn > 30


def test_a_full_disk_changes_nothing(out, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left")

    before = contents(out, hidden=True)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write(out, "new")
    assert contents(out, hidden=True) == before


def test_plans_at_once_take_turns(out):
    with ThreadPoolExecutor(3) as pool:
        for _ in range(3):
            list(pool.map(write, [out] * 3, ["new", "next", "old"]))
            assert len(set(whole_runs(out)) - {None}) == 2


def test_a_job_that_cannot_wait_is_refused(out):
    with (
        held(out, "train"),
        pytest.raises(InputError, match="Another 'skeinway train'"),
        held(out, "train", wait=False),
    ):
        pass


def test_a_summary_that_no_plan_wrote_is_not_overwritten(tmp_path):
    (tmp_path / "summary.json").write_text('{"mine": 1}')
    with pytest.raises(InputError, match="not from an earlier plan"):
        write(tmp_path, "failed")
