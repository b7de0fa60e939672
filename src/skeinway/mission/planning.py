"""Planning a mission: its moves in order, then the check of the very bytes to be written."""

from functools import partial

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.curves import Curve, joined
from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.flight import Flight
from skeinway.core.motion import Pace
from skeinway.core.paths import path_length, turning_per_metre
from skeinway.core.progress import Progress, silent
from skeinway.core.vectors import Vec
from skeinway.fleet.fitting import Envelope, fit
from skeinway.fleet.vertical import ascent
from skeinway.formats.flights import join_flights
from skeinway.formats.skyc import decode_skyc, encode_skyc
from skeinway.mission.agents import policy_for
from skeinway.mission.itinerary import Itinerary, Travel, Vertical
from skeinway.mission.legs import Leg
from skeinway.mission.margins import Margins
from skeinway.mission.model import Mission
from skeinway.mission.result import Result, UnsafeFlightError
from skeinway.mission.travel import DRIFT_SHARE, PLANNING_SHARE, Flown, Trip
from skeinway.routing.planners import PolicySource, require_planner, training_problem
from skeinway.verify.check import check
from skeinway.world.lattice import Lattice

_FITTING_SHARE = 0.998, 0.995
"""The shares of the speeds and of the acceleration that a fitted piece may use."""
_GROUND = -np.inf, -np.inf, 0.0


def plan(mission: Mission, *, planner: str | None = None, progress: Progress = silent) -> Result:
    """Plan a mission and check the flight. `planner` overrides the mission's own.

    Raises InputError if the mission cannot be flown as written, and NoFlightError if no safe
    flight is found. A result is therefore always verified.
    """
    planner = require_planner(planner or mission.planner)
    itinerary = Itinerary(mission)
    policies = partial(policy_for, seed=mission.seed, progress=progress)
    flying = _Flying(mission, itinerary, progress)
    for move in itinerary.moves:
        try:
            if isinstance(move, Vertical):
                flying.vertical(move)
            else:
                flying.travel(move, planner, policies)
        except NoFlightError as error:
            error.args = (f"In {move.label}: {error}",)
            raise
    progress("Encoding", 0.0)
    planned = Flight.from_curves(list(map(joined, flying.curves)), origin=mission.world.origin)
    archives = encode_skyc(planned, mission.limits, mission.name)
    parts = [decode_skyc(archive, mission.name) for archive in archives]
    flight = join_flights(parts, [mission.name] * len(parts))
    progress("Encoding", 1.0)
    progress("Checking", 0.0)
    verdict = check(flight, mission.world, mission.limits)
    progress("Checking", 1.0)
    if not verdict.verified:
        raise UnsafeFlightError(verdict)
    launchable = itinerary.starts_on_ground and itinerary.is_on_ground
    return Result(mission, flight, verdict, tuple(flying.legs), launchable, tuple(archives))


def training_query(mission: Mission) -> tuple[Lattice, Ints, Ints]:
    """The lattice, start and goal on which `plan` trains an agent for the first fly step."""
    itinerary = Itinerary(mission)
    for move in itinerary.moves:
        if isinstance(move, Travel):
            return training_problem(Trip.of(mission, itinerary, move).query())
    raise InputError("The mission has no fly step to train on. Add one.")


class _Flying:
    """The drones' curves so far. Moves are planned for slots, and drones may swap slots."""

    def __init__(self, mission: Mission, itinerary: Itinerary, progress: Progress) -> None:
        self._mission, self._itinerary, self._progress = mission, itinerary, progress
        self._pace = Pace.of(mission.limits)
        self._slots = np.arange(len(mission.offsets))
        self.curves: list[list[Curve]] = [[] for _ in mission.offsets]
        self.legs: list[Leg] = []

    def vertical(self, move: Vertical) -> None:
        pace = self._pace.share(*PLANNING_SHARE)
        tracks = ascent(move.slots, pace, self._mission.limits.min_altitude)
        top = (np.inf, np.inf, float(move.slots[:, 2].max()))
        self._fit(tracks if move.upward else tracks[::-1], self._itinerary.least, _GROUND, top)

    def travel(self, move: Travel, planner: str, policies: PolicySource) -> None:
        trip = Trip.of(self._mission, self._itinerary, move)
        flown = trip.fly(planner, policies, self._progress)
        space = trip.airspace.space
        self._fit(flown.journey.tracks, trip.margins, space.lower, space.upper)
        self._slots = flown.journey.slots[self._slots]
        if move.is_leg:
            self.legs.append(_leg(flown))

    def _fit(self, tracks: Floats, margins: Margins, lower: Vec, upper: Vec) -> None:
        tolerance = (1 - DRIFT_SHARE) * margins.play
        envelope = Envelope(tolerance, self._pace.share(*_FITTING_SHARE), lower, upper)
        self._progress("Fitting curves", 0.0)
        for curves, slot in zip(self.curves, self._slots, strict=True):
            curves.append(fit(np.ascontiguousarray(tracks[:, slot]), envelope))
        self._progress("Fitting curves", 1.0)


def _leg(flown: Flown) -> Leg:
    paths = flown.journey.tracks.swapaxes(0, 1)
    return Leg(
        route=flown.route,
        length=path_length(flown.path),
        drone_length=float(np.mean([path_length(path) for path in paths])),
        drone_turning=float(np.mean([turning_per_metre(path) for path in paths])),
    )
