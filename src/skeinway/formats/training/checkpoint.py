"""An unfinished training run, as safetensors.

The tensors are the learner's state and the best weights so far. The metadata entry
`skeinway-checkpoint` is JSON with the format's `version`, the `run` that it belongs to, the `curve`
so far, the index of the `kept` round, and a `checksum` of those last two and of the tensors.
"""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from skeinway.core.errors import InputError
from skeinway.formats.io.files import write_atomically
from skeinway.learning.dqn.trainer import Round, Snapshot

VERSION = 2
"""Goes up when the layout changes, or the meaning of anything in the learner's state.
`learning.dqn.migration` converts the arrays of version 1."""

_ENTRY = "skeinway-checkpoint"


def write_checkpoint(path: Path, snapshot: Snapshot, run: Mapping[str, Any]) -> None:
    """`run` is plain data that tells this run from any other: its recipe, seed and so on."""
    record = {
        "version": VERSION,
        "run": dict(run),
        "curve": snapshot.curve,
        "kept": snapshot.kept,
        "checksum": _checksum(snapshot),
    }
    write_atomically(path, save(snapshot.arrays, {_ENTRY: json.dumps(record)}))


def read_checkpoint(path: Path, run: Mapping[str, Any]) -> Snapshot:
    """The snapshot in a file, if it is whole and belongs to `run`."""
    try:
        return _read(path, json.loads(json.dumps(run)))
    except InputError as error:
        raise InputError(f"Cannot resume from '{path}'. {error}") from error
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot resume from '{path}'. It is not a whole checkpoint ({error}). "
            "Delete it to start again."
        ) from error


def _read(path: Path, run: Mapping[str, Any]) -> Snapshot:
    with safe_open(path, "numpy") as file:
        record = json.loads((file.metadata() or {})[_ENTRY])
        if record["version"] not in (1, VERSION):
            raise InputError(
                f"It has format version {record['version']}, and this skeinway reads {VERSION}. "
                "Resume with the skeinway that wrote it, or delete it to start again."
            )
        if differences := _differences(record["run"], run):
            remedy = "Repeat that run's arguments, or choose another folder."
            if record["version"] == 1 and record["run"]["mission_hash"] != run["mission_hash"]:
                remedy += " Skeinway 0.1.0 wrote it, so the mission also needs 'vehicle: ideal'."
            raise InputError(f"It is from another run: {'; '.join(differences)}. {remedy}")
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    snapshot = Snapshot(arrays, [Round(*row) for row in record["curve"]], record["kept"])
    if _checksum(snapshot) != record["checksum"]:
        raise ValueError("its checksum is wrong")
    return snapshot


def _differences(saved: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    found = []
    for name, value in wanted.items():
        before = saved[name]
        if name == "compiled":  # It changes how a run is executed, and not what it computes.
            continue
        if isinstance(value, dict) and isinstance(before, dict) and value.keys() == before.keys():
            found += _differences(before, value)
        elif before != value and name.endswith("_hash"):
            found.append(f"its {name.removesuffix('_hash')} differs")
        elif before != value:
            found.append(f"its {name} is {json.dumps(before)}, not {json.dumps(value)}")
    return found


def _checksum(snapshot: Snapshot) -> int:
    checksum = zlib.crc32(json.dumps([snapshot.curve, snapshot.kept]).encode())
    for name in sorted(snapshot.arrays):
        checksum = zlib.crc32(np.ascontiguousarray(snapshot.arrays[name]).data, checksum)
    return checksum
