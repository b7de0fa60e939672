"""One mission, planned and saved as a user does it, with its files or its refusal judged."""

import json
import re
from dataclasses import dataclass, field, replace

import numpy as np

import skeinway
from skeinway.policies.store import SHIPPED
from tests.campaign import census, decoders
from tests.campaign.missions import REFUSED, TRAINED, Case
from tests.campaign.reference import broken, excesses, low_drift, overdriven
from tests.campaign.shows import Show
from tests.campaign.steps import missteps

_SAMPLING_ERROR = 0.1
"""The most by which the samples miss an extreme."""
_WOBBLE = 2 * 0.02
"""Below the minimum altitude `check` allows 2 cm to either side of a vertical. Plans get none."""


@dataclass
class Trial:
    seed: int
    tags: dict = field(default_factory=dict)
    """What the mission has, by heading."""
    outcome: str = "verified"
    faults: list = field(default_factory=list)
    """False passes, false refusals, and disagreements between `check` and the reference."""
    shortfalls: list = field(default_factory=list)
    """Refusals that are true as they are worded, of what could have been done."""


def is_show(seed):
    return seed % 13 == 12


def run(seed, folder, *, trains=False):
    """The agents that train on the world fly the shipped weights, unless it `trains` them."""
    case = (Show if is_show(seed) else Case)(seed, folder)
    fleet = next(f"up to {most}" for most in (1, 6, 49, 99, 150) if case.count <= most)
    tags = {"map": [case.map], "place": [case.place], "feature": sorted({*case.features})}
    tags |= {"drones": [fleet], "twist": [case.twist], "key": sorted(census.used(case.document))}
    trial = Trial(seed, tags | {"vehicle": [case.vehicle]})
    try:
        mission = skeinway.load_mission(case.file)
        weights = SHIPPED if case.planner in TRAINED and not trains else None
        result = skeinway.plan(mission, weights=weights)
    except skeinway.SkeinwayError as error:
        _judge_refusal(trial, case, error)
        return trial
    if case.twist in REFUSED:
        trial.faults.append(f"It was planned, though built as '{case.twist}'.")
    flight, found = _judge_files(trial, case, result, folder / "out")
    _judge_the_check(trial, case, mission, flight, found)
    return trial


def _judge_refusal(trial, case, error):
    message, is_baseline = str(error), case.planner in ("apf", "rrt")
    if case.twist in REFUSED and re.search(REFUSED[case.twist], message):
        trial.outcome = "refused, as built"
    elif isinstance(error, skeinway.InputError) or "No route exists" in message:
        trial.outcome = "refused falsely"
        trial.faults.append(message)
    elif is_baseline and isinstance(error, skeinway.NoRouteError):
        trial.outcome = "a baseline gave up"
    else:
        trial.outcome = "solvable, not solved"
        trial.shortfalls.append(message)


def _judge_files(trial, case, result, out):
    """Returns the samples of the show file, and their excesses."""
    for name in case.formats():
        try:
            result = result.with_exports([name])
        except skeinway.SkeinwayError as error:
            trial.tags.setdefault("export refused", []).append(name)
            lands_midway = sum("takeoff" in step for step in case.document["steps"]) > 1
            if not re.search("a Crazyflie holds" + "|lands midway" * lands_midway, str(error)):
                trial.shortfalls.append(str(error))
    result.save(out, report=False)
    summary = json.loads((out / "summary.json").read_text())
    trial.tags["export"], judged = ["skyc", *summary["exports"]], {}
    for name in trial.tags["export"]:
        file, decode = decoders.DECODERS[name]
        flight = decode(out / file, case.scene)
        if breaks := broken(found := excesses(flight, case.scene), case.scene):
            trial.faults.append(f"The verified {file} breaks {breaks}.")
        if len(flight.paths) != case.count or not _arrives(case, flight, summary):
            trial.faults.append(f"The verified {file} does not fly the mission.")
        elif name == "skyc":
            trial.faults += missteps(case, flight, summary["steps"])
            if excess := overdriven(flight, case.figures):
                trial.faults.append(f"The verified {file} asks too much of the vehicle: {excess}.")
        judged[name] = flight, found
    return judged["skyc"]


def _arrives(case, flight, summary):
    """Whether it begins at the start, and is at the goal when its `fly` step ends."""
    steps = zip(case.document["steps"], summary["steps"], strict=True)
    (end,) = (entry["end_s"] for step, entry in steps if "fly" in step)
    there = flight.at([end] if flight.is_timed else flight.ticks)
    reach = 0.35 + 2 * case.scene.doubt + 1.5 * case.radius
    misses = (
        np.linalg.norm(flight.at([0])[0, :, :2] - case.start[:2], axis=-1).max(),
        np.linalg.norm((there - case.goal)[..., : 2 if case.count > 1 else 3], axis=-1)
        .max(1)
        .min(),
    )
    return max(misses) < reach


def _judge_the_check(trial, case, mission, flight, found):
    """`check` must agree with the reference on a spoilt flight, and under tighter limits."""
    folder, scene = case.site.folder, case.scene
    curves = decoders.skyc_curves(folder / "out/flight.skyc", scene)
    name = list(PLANTS)[case.rng.integers(len(PLANTS))]
    planted = folder / "planted.npz"
    _write(planted, PLANTS[name](curves, case))
    tighter = replace(scene, limits=_tightened(scene, found, case.rng))
    caught = []
    for label, file, samples, truth in (
        (name, planted, decoders.npz(planted, scene), scene),
        ("tighter limits", folder / "out/flight.skyc", flight, tighter),
    ):
        found, limits = excesses(samples, truth), skeinway.Limits(**truth.limits)
        verdict = skeinway.check(  # The reference knows the curves, and not how they are tracked.
            skeinway.load_flight(file), mission.world, limits, rounding=0.0, vehicle="ideal"
        )
        flagged = {violation.kind.value for violation in verdict.violations}
        if flagged & {"ground", "ceiling"}:  # Bounds beyond these are not reported as well.
            found.pop("bounds", None)
        if "bounds" in flagged and case.is_fenced:  # Well outside a fence is out of bounds.
            found.pop("clearance")
        may_drift = label == "kinked" and found["min_altitude"] < 0  # Too slowly for samples.
        may_drift |= found["min_altitude"] > 0 and low_drift(samples, truth) <= _WOBBLE
        if may_drift or not truth.limits["min_altitude"]:  # Under 0 is reported as the ground.
            found.pop("min_altitude")
        if missed := {k: v for k, v in broken(found, truth).items() if k not in flagged}:
            trial.faults.append(f"With {label}, check misses {missed}.")
        if invented := _plainly_kept(found, truth) & flagged:
            trial.faults.append(f"With {label}, check invents {invented}: {found}.")
        caught += [f"{label}: {kind}" for kind in broken(found, truth)]
    trial.tags["planted"], trial.tags["caught"] = [name], caught


def _plainly_kept(found, scene):
    """Clearance counts only where the reference has every obstacle just as the world has it."""
    unsure = {"endurance"} | ({"clearance"} if scene.growth or scene.doubt else set())
    if (
        scene.doubt and found.get("min_altitude", 0) > -scene.doubt
    ):  # The rule for pads may not apply.
        unsure.add("separation")
    kept = {name for name, excess in found.items() if excess < -_SAMPLING_ERROR - scene.doubt}
    return kept - unsure


def _tightened(scene, found, rng):
    """Half of the limits, each to a hair less than the flight uses."""
    limits, hair = dict(scene.limits), 0.001 + scene.doubt
    for name, excess in found.items():
        if name in limits and np.isfinite(excess) and rng.random() < 0.5:
            is_floor = name in ("clearance", "separation", "min_altitude")
            value = limits[name] + (hair - excess) * (1 if is_floor else -1)
            limits[name] = value if value > 0.1 else limits[name]
    return limits if limits["min_altitude"] < limits["ceiling"] else dict(scene.limits)


def _write(path, curves):
    spans = np.vstack([np.column_stack([knots[:-1], knots[1:]]) for knots, _ in curves])
    first = np.cumsum([0, *(len(controls) for _, controls in curves)])
    np.savez(path, spans=spans, controls=np.vstack([each for _, each in curves]), first=first)


def _moved(curves, by):
    return [(curves[0][0], curves[0][1] + by), *curves[1:]]


def _hurried(curves, case):
    return [(knots * 0.96, controls) for knots, controls in curves]


def _grazing(curves, case):
    """The first drone, moved so that it passes near the rim of an obstacle's top."""
    solids = [solid for solid in case.scene.solids if np.isfinite(solid.top)]
    if not solids:
        return _moved(curves, (0, 30, 0))
    solid, (knots, controls) = solids[case.rng.integers(len(solids))], curves[0]
    piece = len(controls) // 2
    rim = np.array([*solid.outline.bounds[:2], solid.top]) + case.rng.uniform(-1, 1, 3)
    if solid.track is not None:
        rim += solid.track(knots[[piece]])[0]
    return _moved(curves, rim - controls[piece, 0])


def _shadowed(curves, case):
    """A further drone beside the first."""
    offset = case.rng.normal(size=3) * (1, 1, 0.3)
    offset *= 0.98 * case.limits["separation"] / np.linalg.norm(offset)
    return [*curves, _moved(curves, offset)[0]]


def _kinked(curves, case):
    knots, controls = curves[0][0], curves[0][1].copy()
    controls[case.rng.integers(len(controls)), case.rng.integers(4)] += case.rng.normal(size=3)
    return [(knots, controls), *curves[1:]]


PLANTS = {
    "hurried": _hurried,
    "grazing": _grazing,
    "shadowed": _shadowed,
    "kinked": _kinked,
    "lifted": lambda curves, case: _moved(curves, (0, 0, case.rng.uniform(10, 30))),
    "lowered": lambda curves, case: _moved(curves, (0, 0, -case.rng.uniform(0.01, 8))),
    "displaced": lambda curves, case: _moved(curves, (*case.rng.uniform(-25, 25, 2), 0)),
}
