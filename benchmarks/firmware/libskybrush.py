"""The take-off and landing times of a `.skyb`, from Skybrush's own library through ctypes."""

import ctypes
import math
from pathlib import Path

import numpy as np

_TRAJECTORY_BYTES = 256
"""More than an `sb_trajectory_t` takes."""


class _Calculator(ctypes.Structure):
    _fields_ = [
        ("components", ctypes.c_int),
        ("takeoff_speed", ctypes.c_float),
        ("acceleration", ctypes.c_float),
        ("min_ascent", ctypes.c_float),
        ("preferred_descent", ctypes.c_float),
        ("verticality_threshold", ctypes.c_float),
    ]


class _Statistics(ctypes.Structure):
    _fields_ = [
        ("duration_msec", ctypes.c_uint32),
        ("duration_sec", ctypes.c_uint32),
        ("earliest_above_sec", ctypes.c_float),
        ("takeoff_time_sec", ctypes.c_float),
        ("landing_time_sec", ctypes.c_float),
        ("start_to_end_distance_xy", ctypes.c_float),
    ]


class Libskybrush:
    """libskybrush 4.2, built as a shared library."""

    def __init__(self, path: Path) -> None:
        self._library = ctypes.CDLL(str(path))

    def times(self, skyb: bytes, takeoff_heights: list[float]) -> list[tuple[float, float]]:
        """For each SHOW_TAKEOFF_ALT, the upward crossing (NaN for none) and the landing time."""
        library = self._library
        trajectory = ctypes.create_string_buffer(_TRAJECTORY_BYTES)
        data = ctypes.create_string_buffer(skyb, len(skyb))
        if library.sb_trajectory_init_from_binary_file_in_memory(
            trajectory, data, ctypes.c_size_t(len(skyb))
        ):
            raise ValueError("libskybrush cannot load the file.")
        calculator, found, times = _Calculator(), _Statistics(), []
        library.sb_trajectory_stats_calculator_init(ctypes.byref(calculator), ctypes.c_float(1000))
        for height in takeoff_heights:
            # The firmware cuts the parameter to whole centimetres, in single precision.
            millimetres = 10 * int(np.float32(height) * np.float32(100))
            calculator.min_ascent = calculator.preferred_descent = millimetres
            if library.sb_trajectory_stats_calculator_run(
                ctypes.byref(calculator), trajectory, ctypes.byref(found)
            ):
                raise ValueError("libskybrush cannot read the trajectory.")
            crossing = found.earliest_above_sec
            times.append(
                (crossing if math.isfinite(crossing) else math.nan, found.landing_time_sec)
            )
        library.sb_trajectory_destroy(trajectory)
        return times
