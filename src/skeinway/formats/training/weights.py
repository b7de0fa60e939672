"""A policy's weights, as safetensors.

The tensors are `layers.N.weight`, (input, output), and `layers.N.bias`, in float32. The metadata
has one entry, `skeinway`: JSON with the format's `version`, the policy's `design`, and under
`training` whatever its maker recorded, such as the recipe and the seed.
"""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, read_bytes
from skeinway.learning.inference.greedy import GreedyPolicy
from skeinway.learning.network import DenseLayer, NetworkConfig

VERSION = 1
"""Goes up when the layout changes, or the meaning of an observer's features."""
MAX_BYTES = 256 * MEGABYTE

_ENTRY = "skeinway"
_LENGTH_BYTES = 8


class SavedPolicy(NamedTuple):
    policy: GreedyPolicy
    training: dict[str, Any]


def encode_weights(policy: GreedyPolicy, training: Mapping[str, Any]) -> bytes:
    tensors = {
        f"layers.{number}.{name}": np.ascontiguousarray(tensor, np.float32)
        for number, layer in enumerate(policy.layers)
        for name, tensor in layer._asdict().items()
    }
    record = {"version": VERSION, "design": asdict(policy.design), "training": dict(training)}
    # One entry, because safetensors writes several in an order that changes from run to run.
    return save(tensors, {_ENTRY: json.dumps(record)})


def read_weights(path: str | os.PathLike[str]) -> SavedPolicy:
    data = read_bytes(path, "weights file", MAX_BYTES)
    try:
        return _decode(data)
    except InputError as error:
        raise InputError(
            f"Cannot use the weights file '{path}'. {error} 'skeinway train' writes a new one."
        ) from error


def _decode(data: bytes) -> SavedPolicy:
    try:
        tensors = load(data)
    except (SafetensorError, KeyError) as error:  # KeyError: a type that NumPy lacks.
        raise InputError(f"It is not a whole safetensors file of float32 ({error}).") from error
    if not all(t.dtype == np.float32 and np.isfinite(t).all() for t in tensors.values()):
        raise InputError("Its weights are not all finite float32 numbers.")
    record = _record(data)
    try:
        design = NetworkConfig(**record["design"] | {"hidden": tuple(record["design"]["hidden"])})
        layers = tuple(
            DenseLayer(*(tensors[f"layers.{number}.{name}"] for name in DenseLayer._fields))
            for number in range(len(design.layer_shapes))
        )
        return SavedPolicy(GreedyPolicy(design, layers), dict(record["training"]))
    except KeyError as error:
        raise InputError(f"It lacks {error}.") from error
    except (TypeError, ValueError) as error:
        raise InputError(f"Its design is wrong: {str(error).rstrip('.')}.") from error


def _record(data: bytes) -> Any:
    """Our metadata, from a valid safetensors file: the header's length, then the header."""
    end = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES], "little")
    try:
        record = json.loads(json.loads(data[_LENGTH_BYTES:end])["__metadata__"][_ENTRY])
        version = record["version"]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError("It does not hold a skeinway policy.") from error
    if version != VERSION:
        raise InputError(f"It has format version {version}, and this skeinway reads {VERSION}.")
    return record
