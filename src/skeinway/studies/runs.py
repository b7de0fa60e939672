"""Carrying out runs on any executor, and keeping each result so that it is worked out once."""

import hashlib
import inspect
import json
from collections.abc import Mapping
from concurrent.futures import BrokenExecutor, Executor, as_completed
from contextlib import suppress
from dataclasses import dataclass, is_dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeAlias, TypeVar

import numpy as np

from skeinway.core.errors import InputError, SkeinwayError
from skeinway.core.jit import source_hash
from skeinway.core.progress import Progress, silent
from skeinway.formats.io.files import write_atomically

Record: TypeAlias = dict[str, Any]
"""What a run found, in JSON's types."""
Run: TypeAlias = "partial[Record]"
"""A module's function with all its arguments, which decide everything that it finds but times."""

_Key = TypeVar("_Key")


def _plain(value: Any) -> Any:
    """What JSON lacks. A function stands for its source, so that editing one is a change."""
    if is_dataclass(value):
        return [type(value).__name__, vars(value)]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if inspect.isfunction(value):
        captured = [cell.cell_contents for cell in value.__closure__ or ()]
        with suppress(OSError):
            return [inspect.getsource(value), value.__defaults__, captured]
    raise InputError(
        f"A run's arguments must be plain values, or functions defined in a file, not {value!r}."
    )


def file_name(run: Run) -> str:
    """It changes with the run's arguments, and with any source of ours that its module imports."""
    described = json.dumps([run, source_hash(Path(inspect.getfile(run.func)))], default=_plain)
    return f"{run.func.__name__}-{hashlib.sha256(described.encode()).hexdigest()[:20]}.json"


def _carry_out(run: Run, name: str) -> bytes:
    if file_name(run) != name:
        raise InputError("A worker's skeinway differs from this one. Install the same on each.")
    return json.dumps(run()).encode()


@dataclass(frozen=True)
class Runner:
    folder: Path
    """Where results are kept."""
    executor: Executor
    progress: Progress = silent

    def __post_init__(self) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=self.folder).close()
        except OSError as error:
            raise InputError(f"Cannot keep runs in '{self.folder}': {error.strerror}.") from error

    def results(self, runs: Mapping[_Key, Run], stage: str) -> dict[_Key, Record]:
        """The record of each run. Those that are not yet kept are started in the order given."""
        names = {key: file_name(run) for key, run in runs.items()}
        missing = {name: runs[key] for key, name in names.items() if not self._is_kept(name)}
        self._keep(missing, stage)
        return {key: json.loads((self.folder / name).read_bytes()) for key, name in names.items()}

    def _is_kept(self, name: str) -> bool:
        with suppress(OSError, ValueError):  # A missing or damaged result is worked out anew.
            return isinstance(json.loads((self.folder / name).read_bytes()), dict)
        return False

    def _keep(self, runs: Mapping[str, Run], stage: str) -> None:
        """A run that fails does not stop the others. Its error is raised once they are kept."""
        names = {self.executor.submit(_carry_out, run, name): name for name, run in runs.items()}
        errors = []
        self.progress(stage, 0.0)
        for done, future in enumerate(as_completed(names), start=1):
            if error := future.exception():
                errors.append(error)
            else:
                write_atomically(self.folder / names[future], future.result())
            self.progress(stage, done / len(names))
        self.progress(stage, 1.0)
        if errors and isinstance(errors[0], BrokenExecutor):
            raise SkeinwayError(
                "A worker died, perhaps for lack of memory. The finished runs are kept: run the "
                "study again to go on."
            ) from errors[0]
        if errors:
            raise errors[0]
