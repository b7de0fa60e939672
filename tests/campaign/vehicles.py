"""Each way in which a mission names its vehicle, with the figures that its curves must keep."""

KINDS = [
    *["default"] * 3,
    *["show-drone", "own figures"] * 2,
    *("arducopter", "crazyflie", "parameter file", "ideal"),
]
_NAMES = "speed", "ascent", "descent", "acceleration_xy", "acceleration_z"
_PARAMETERS = "WPNAV_SPEED", "WPNAV_SPEED_UP", "WPNAV_SPEED_DN", "WPNAV_ACCEL", "WPNAV_ACCEL_Z"
_PRESETS = {
    "arducopter": (10, 2.5, 1.5, 2.5, 1),
    "show-drone": (10, 5, 3.5, 8, 5),
    "crazyflie": (3, 2, 2, 4, 3),
}
_RANGES = (3, 1, 1, 1, 0.8), (15, 5, 3.5, 5, 4)
_FURTHER = {
    "jerk_xy": (3, 20),
    "jerk_z": (3, 20),
    "feedforward": (True,),
    "takeoff_height": (0, 1, 4),
    "spool_time": (0.25, 2),
    "landing_speed": (0.3, 1),
    "waypoint_jerk": (0.5, 4),
    "waypoint_radius": (0.5, 3),
    "return_height": (20,),
    "autopilot": ("ardupilot", "crazyflie"),
    "error": (0.05,),
    "indoor": (False, True),
}


def make(kind, rng, folder):
    """The mission's keys, and the vehicle's speeds and accelerations."""
    if kind == "ideal":
        return {"vehicle": kind}, {}
    if kind == "default":
        return {}, _figures(_PRESETS["arducopter"])
    if kind in _PRESETS:
        return {"vehicle": kind if rng.random() < 0.7 else {"preset": kind}}, _figures(
            _PRESETS[kind]
        )
    values = rng.uniform(*_RANGES).round(1).tolist()
    if kind == "parameter file":
        lines = (f"{name},{100 * x:.0f}\n" for name, x in zip(_PARAMETERS, values, strict=True))
        (folder / "drone.param").write_text("".join(lines))
        return {"vehicle": {"file": "drone.param"}}, _figures(values)
    further = {
        name: choices[rng.integers(len(choices))]
        for name, choices in _FURTHER.items()
        if rng.random() < 0.2
    }
    return {"vehicle": _figures(values) | further}, _figures(values)


def _figures(values):
    return dict(zip(_NAMES, values, strict=True))
