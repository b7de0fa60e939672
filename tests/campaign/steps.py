"""Whether a flight does what each step of its mission file says.

Nothing here comes from skeinway, but for the times at which the summary says that steps end.
"""

import numpy as np
from scipy.spatial.distance import cdist, pdist

_SLACK = 0.03
"""Metres, for rounding and for a slot that is eased off a limit."""
_BEARINGS = {"south": 180, "west": 270}
_MEAN_CENTRED = "triangle", "V", "line", "grid", "circle"


def missteps(case, flight, entries):
    """A sentence on each step that is not flown as it is written."""
    slack, fleet = _SLACK + 2 * case.scene.doubt, case.document["fleet"]
    leader, pads, faults = case.point(fleet["at"]), flight.at([0])[0], []
    for number, (step, entry) in enumerate(zip(case.document["steps"], entries, strict=True), 1):
        ((kind, keys),) = step.items()
        start, end = entry["start_s"], entry["end_s"]
        before, after = flight.at([start, end])
        misses = {"time": _lateness(keys, start, end, "moving" in case.features)}
        misses["bound"] = entry["bound_s"] - (end - start)
        match kind:
            case "takeoff":
                leader = np.append(leader[:2], after[:, 2].min())
                rise, heights = leader[2] - before[:, 2].max(), _allowed_heights(case, keys)
                misses["height"] = min(abs(rise - height) for height in heights)
                misses["drift"] = np.abs(after - before)[:, :2].max()
            case "fly":
                old, leader = before - leader, case.point(keys["to"])
                seen = _about_the_axis if keys.get("face_heading") else np.asarray
                misses["slots"] = _mismatch(seen(old), seen(after - leader))
            case "form":
                leader = case.point(keys["at"]) if "at" in keys else _middle(before)
                misses |= misshapen(after - leader, keys, case.spacing)
            case "spin":
                turned = _turned(before - leader, keys["degrees"])
                misses["slots"] = np.abs(after - leader - turned).max()
            case "land":
                misses["height"] = np.abs(after[:, 2] - case.scene.ground(after[:, :2])).max()
                misses["pads"] = _off_the_pads(
                    keys.get("pads"), before, after, pads, case.takes_off
                )
                leader = case.point(fleet["at"])
            case _:
                misses["drift"] = np.abs(flight.at(np.linspace(start, end, 9)) - before).max()
        if wrong := {name: miss for name, miss in misses.items() if miss > slack}:
            faults.append(f"Step {number} ({kind}) is out in {wrong}.")
    return faults


def _allowed_heights(case, keys):
    """A take-off that ends below the firmware's own may be raised to 10 cm past that."""
    vehicle = case.document.get("vehicle", {})
    figures = vehicle if isinstance(vehicle, dict) else {"preset": vehicle}
    has_none = figures.get("preset") in ("ideal", "crazyflie")
    firmware = figures.get("takeoff_height", 0 if has_none else 2.5)
    return keys["height"], max(keys["height"], firmware and firmware + 0.1)


def _lateness(keys, start, end, may_wait):
    if "until" in keys:
        return abs(end - keys["until"])
    late = end - start - keys.get("seconds", end - start)
    return -late if may_wait else abs(late)


def _middle(points):
    return (points.min(axis=0) + points.max(axis=0)) / 2


def _mismatch(these, those):
    """The farthest that a point of either set is from the other set."""
    distances = cdist(these, those)
    return max(distances.min(axis=0).max(), distances.min(axis=1).max())


def _about_the_axis(offsets):
    return np.column_stack([np.hypot(*offsets.T[:2]), offsets[:, 2]])


def _turned(offsets, degrees):
    places = (offsets[:, 0] + 1j * offsets[:, 1]) * np.exp(1j * np.radians(degrees))
    return np.column_stack([places.real, places.imag, offsets[:, 2]])


def _off_the_pads(which, before, after, pads, took_off):
    if which == "here" or not took_off:
        return np.abs(after - before)[:, :2].max()
    return np.abs(after - pads).max() if which == "own" else _mismatch(after, pads)


def misshapen(offsets, keys, spacing):
    """How far slots, (drone, 3), are from the shape that the keys describe, in each respect."""
    facing = keys.get("facing", "south")
    seen = _turned(offsets, _BEARINGS.get(facing, facing) - 180)  # Right, away and up.
    if keys.get("plane") == "horizontal":
        seen = seen[:, [0, 2, 1]] * (1, -1, 1)
    is_by_mean = keys["shape"] in _MEAN_CENTRED and "size" not in keys
    misses = {"centre": np.abs(seen.mean(axis=0) if is_by_mean else _middle(seen)).max()}
    if keys["shape"] in ("sphere", "cube", "helix"):  # Few drones do not fill its box.
        misses["centre"] -= spacing
    misses["spacing"] = spacing - pdist(offsets).min(initial=np.inf)
    if keys.get("surplus") == "dark":  # They wait behind the shape.
        seen = seen[seen[:, 1] < seen[:, 1].min() + spacing / 2]
    picture = seen[:, ::2]
    if "size" in keys:
        misses["size"] = (np.ptp(picture, axis=0) - keys["size"]).max()
    if "file" in keys or keys.get("text") == "L":
        misses["picture"] = float(not _is_an_l(picture))
    return misses


def _is_an_l(picture):
    """Whether points, (n, 2), are in every corner of their box but the upper right."""
    shares = (picture - picture.min(axis=0)) / np.ptp(picture, axis=0).clip(1e-9)
    corners = cdist([(0, 0), (0, 1), (1, 0), (1, 1)], shares, "chebyshev").min(axis=1)
    return corners[:3].max() < 0.3 and corners[3] > 0.5
