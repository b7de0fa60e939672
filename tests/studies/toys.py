"""Runs that are cheap, and that workers can import."""

import os
import time
from pathlib import Path

import numpy as np


def draw(seed, log=None):
    if log:
        with Path(log).open("a") as stream:
            stream.write(f"{seed}\n")
    if seed < 0:
        raise ValueError("negative seed")
    return {"value": np.random.default_rng(seed).random(), "pair": (1, 2)}


def hang(marker):
    Path(marker).write_text(str(os.getpid()))
    time.sleep(60)


def die():
    os._exit(1)
