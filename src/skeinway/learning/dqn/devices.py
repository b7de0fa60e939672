"""The JAX devices that training runs on.

This file alone uses a private part of JAX, `xla_client`, for which pyproject.toml caps the version.
"""

import os
from functools import cache
from typing import Any

import jax
from jaxlib import xla_client

from skeinway.core.errors import InputError

_THREADS = "PJRT_NPROC"


@cache
def _one_thread_cpu() -> Any:
    """A CPU device of our own, which leaves the caller's JAX as it is.

    XLA divides a sum among its threads, so their number would change the weights. No compiler
    option stops that; the size of the pool does, and a client reads it only as it starts.
    """
    before = os.environ.get(_THREADS)
    os.environ[_THREADS] = "1"
    try:
        client: Any = xla_client.make_cpu_client()
        return client.devices()[0]
    finally:
        if before is None:
            del os.environ[_THREADS]
        else:
            os.environ[_THREADS] = before


def find_device(name: str) -> Any:
    """The device for "cpu" or "cuda"."""
    if name == "cpu":
        return _one_thread_cpu()
    try:
        return jax.devices(name)[0]
    except RuntimeError as error:
        raise InputError(
            f"JAX finds no '{name}' device. For an NVIDIA GPU install skeinway[cuda]; "
            "otherwise train on the device 'cpu'."
        ) from error
