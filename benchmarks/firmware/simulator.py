"""One flight of ArduCopter in its software-in-the-loop simulator (SITL), and the true path.

The program is `build/sitl/bin/arducopter` in a built source tree, whose default parameters for a
quadcopter are used. It listens on every interface, so each flight gets a network namespace with
only loopback. That needs Linux, and root or `unshare --map-root-user`.
"""

import ctypes
import fcntl
import os
import socket
import struct
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pymavlink import DFReader, mavutil

TUNINGS = {
    "arducopter": {},
    "show-drone": {
        "WPNAV_ACCEL": 800,
        "WPNAV_ACCEL_Z": 500,
        "WPNAV_SPEED_DN": 350,
        "WPNAV_SPEED_UP": 500,
        "WPNAV_JERK": 20,
        "PSC_JERK_XY": 20,
        "PSC_JERK_Z": 20,
        "ANGLE_MAX": 4500,
    },
}
"""The parameters that differ from the firmware's defaults, by the name of the vehicle."""

_LOGGED = 1 << 1 | 1 << 4 | 1 << 5
"""LOG_BITMASK for the attitude and the controllers, which brings the true path at 10 Hz."""
_CLONE_NEWNET, _SIOCSIFFLAGS, _IFF_UP = 0x40000000, 0x8914, 1
_SECONDS_TO_CONNECT = 20
_EVERY_SECOND = "GLOBAL_POSITION_INT", "SYS_STATUS", "SYSTEM_TIME"


class Home(NamedTuple):
    lat: float
    lon: float
    elevation: float = 100.0
    """Metres above the sea. The simulated ground is level at this height."""


class Simulator:
    """A context in which the firmware runs. `link` is its MAVLink connection."""

    def __init__(self, program, home, parameters, files=None):
        self._program, self._home = Path(program).resolve(), home
        self._parameters, self._files = parameters, files or {}

    def __enter__(self):
        os.environ["MAVLINK20"] = "1"
        mavutil.set_dialect("ardupilotmega")
        _isolate_network()
        self._scratch = tempfile.TemporaryDirectory()
        folder = Path(self._scratch.name)
        parameters = {"LOG_BITMASK": _LOGGED, "TERRAIN_ENABLE": 0, "SIM_TERRAIN": 0}
        lines = (f"{name} {value}\n" for name, value in (parameters | self._parameters).items())
        for name, data in (self._files | {"flight.parm": "".join(lines).encode()}).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(data)
        defaults = self._program.parents[3] / "Tools/autotest/default_params/copter.parm"
        place = f"{self._home.lat:.9f},{self._home.lon:.9f},{self._home.elevation:.3f},0"
        options = ["--model", "+", "--speedup", "1000", "--wipe", "--home", place]
        self._process = subprocess.Popen(
            [self._program, *options, "--defaults", f"{defaults},flight.parm"],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.messages = []
        """The firmware's status texts."""
        self.seconds = 0.0
        """The simulated time since it started."""
        try:
            self.link = _connect()
            self.link.wait_heartbeat(timeout=_SECONDS_TO_CONNECT)
            for kind in _EVERY_SECOND:
                number = getattr(mavutil.mavlink, f"MAVLINK_MSG_ID_{kind}")
                command = mavutil.mavlink.MAV_CMD_SET_MESSAGE_INTERVAL
                self.link.mav.command_long_send(1, 1, command, 0, number, 1e6, 0, 0, 0, 0, 0)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        if hasattr(self, "link"):
            self.link.close()
        self._scratch.cleanup()

    def wait(self, kind, accepts=lambda _: True, seconds=120.0):
        """The next message of a kind that is accepted, within so many simulated seconds."""
        deadline = self.seconds + seconds
        while self.seconds < deadline:
            message = self.link.recv_match(blocking=True, timeout=_SECONDS_TO_CONNECT)
            if message is None:
                break
            if message.get_type() == "STATUSTEXT":
                self.messages.append(message.text)
            if message.get_type() == "GLOBAL_POSITION_INT":
                self.seconds = message.time_boot_ms / 1000
            if message.get_type() == kind and accepts(message):
                return message
        raise TimeoutError(f"No such {kind} came. The firmware said: {self.messages[-5:]}")

    def wait_until_ready(self):
        """Until the state estimate is good enough to arm."""
        healthy = mavutil.mavlink.MAV_SYS_STATUS_PREARM_CHECK
        self.wait("SYS_STATUS", lambda _: any("is using GPS" in text for text in self.messages))
        self.wait("SYS_STATUS", lambda status: status.onboard_control_sensors_health & healthy)

    def wait_until(self, *, armed, seconds=120.0):
        flag = mavutil.mavlink.MAV_MODE_FLAG_SAFETY_ARMED
        self.wait("HEARTBEAT", lambda beat: bool(beat.base_mode & flag) == armed, seconds)

    def set(self, name, value):
        self.link.param_set_send(name, value)
        self.wait("PARAM_VALUE", lambda message: message.param_id == name)

    def read_log(self, **fields):
        """Stop the firmware, and read some fields of each kind of record, as (record, field)."""
        self._process.terminate()
        self._process.wait()
        log = DFReader.DFReader_binary(str(max(Path(self._scratch.name).glob("logs/*.BIN"))))
        rows = {kind: [] for kind in fields}
        while (record := log.recv_match(type=list(fields))) is not None:
            kind = record.get_type()
            rows[kind].append([getattr(record, name) for name in fields[kind]])
        log.close()
        return {kind: np.array(each, np.float64) for kind, each in rows.items()}


TRUE_PATH = ("TimeUS", "Lat", "Lng", "Alt")
"""The fields of the log's SIM records: microseconds, degrees, and metres above the sea."""


def _connect():
    deadline = time.monotonic() + _SECONDS_TO_CONNECT
    while "1680" not in Path("/proc/thread-self/net/tcp").read_text():  # Port 5760, in hex.
        if time.monotonic() > deadline:
            raise TimeoutError("The simulator did not open its port.")
        time.sleep(0.01)
    return mavutil.mavlink_connection("tcp:127.0.0.1:5760")


def _isolate_network():
    """Move this thread, and what it starts, into a new network namespace with loopback up."""
    if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), "Run this under `unshare --map-root-user`.")
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
