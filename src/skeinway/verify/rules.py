"""Each limit as a rule: the scan that measures it, and the value that the scan must keep to."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from skeinway.core.arrays import Flags, Floats, Position
from skeinway.core.flights.arrays import FlightArrays
from skeinway.core.limits import Limits
from skeinway.core.vectors import as_vec
from skeinway.verify.pads import bearing_of, lowered, pad_rises
from skeinway.verify.scans.altitude import Altimeter, scan_altitude
from skeinway.verify.scans.branch_and_bound import (
    EXACT,
    SLACK,
    BoundRecord,
    ErrorBounds,
    Span,
    Subject,
    new_record,
)
from skeinway.verify.scans.clearance import scan_clearance, scan_steep_ground
from skeinway.verify.scans.continuity import scan_position_jumps, scan_velocity_jumps
from skeinway.verify.scans.endurance import scan_endurance
from skeinway.verify.scans.jerk import scan_jerk
from skeinway.verify.scans.kinematics import (
    ACCELERATION,
    POSITION,
    VELOCITY,
    KinematicQuantity,
    scan_quantity,
)
from skeinway.verify.scans.moving_clearance import scan_encounters
from skeinway.verify.scans.separation_broad_phase import scan_separation
from skeinway.verify.scans.separation_narrow_phase import PadRule, scan_pair
from skeinway.verify.verdict import Kind
from skeinway.verify.wobble import without_wobble
from skeinway.world.geometry.convex_pieces import Solids
from skeinway.world.geometry.distance import TOUCH
from skeinway.world.ground.steep_ground import NAME
from skeinway.world.ground.terrain import Terrain
from skeinway.world.world import World

_HORIZONTAL, _VERTICAL, _ALL = (1.0, 1.0, 0.0), (0.0, 0.0, 1.0), (1.0, 1.0, 1.0)
# Against these faces, a quantity is the vertical component, or its negative.
_UP_TO_ZERO, _DOWN_TO_ZERO = (math.inf, math.inf, 0.0), (-math.inf, -math.inf, 0.0)
_HEIGHT = KinematicQuantity(POSITION, upper=_UP_TO_ZERO)
_DEPTH = KinematicQuantity(POSITION, lower=_DOWN_TO_ZERO)
PAD_TOLERANCE = 0.001
"""Metres. Drones stand where they are put, so no upload's rounding brings two pads closer."""
_HELD = frozenset({Kind.CLEARANCE, Kind.CEILING, Kind.GROUND, Kind.BOUNDS})


class Rule(NamedTuple):
    kind: Kind
    limit: float
    scan_all: Callable[[BoundRecord], None]
    """Scans the whole fleet."""
    scan_one: Callable[[BoundRecord, Subject], None]
    """Scans one drone or pair, in time order."""
    sign: float = 1.0
    """-1 where the limit is a least value, and the scan negates the quantity."""
    margin: float = 0.0
    obstacle: Callable[[Position, float], str] | None = None
    """For a clearance, the name of what is nearest to a point at a time."""
    is_held: bool = False
    """Whether the scan leaves out the holds before and after a curve, where it reads the same."""
    is_measure: bool = True
    """Whether the verdict gives its extreme."""
    errors: ErrorBounds = EXACT
    """How far the drones may be from the curves that are scanned."""
    widest: float = 0.0
    """The most that those errors add to a value."""

    def allowing_for(self, errors: ErrorBounds) -> "Rule":
        drones = 2 if self.kind is Kind.SEPARATION else 1
        return self._replace(errors=errors, widest=drones * float(errors.metres.max()))

    def new_record(self, capacity: int, *, lists_episodes: bool) -> BoundRecord:
        return new_record(
            self.threshold,
            capacity,
            lists_episodes=lists_episodes,
            errors=self.errors,
            widest=self.widest,
        )

    @property
    def threshold(self) -> float:
        """The greatest value that passes."""
        allowed = self.sign * (self.limit + self.margin) + SLACK
        return min(allowed, -TOUCH) if self.is_distance else allowed

    @property
    def is_distance(self) -> bool:
        return self.kind in (Kind.CLEARANCE, Kind.SEPARATION)


def _per_drone(
    arrays: FlightArrays,
    kind: Kind,
    limit: float,
    scan: Callable[[BoundRecord, int, int], None],
    sign: float = 1.0,
    margin: float = 0.0,
) -> Rule:
    return Rule(
        kind,
        limit,
        lambda record: scan(record, 0, len(arrays.first) - 1),
        lambda record, subject: scan(record, subject[0], subject[0] + 1),
        sign,
        margin,
        is_held=kind in _HELD,
    )


def _kinematic_rule(
    arrays: FlightArrays,
    extents: Floats,
    kind: Kind,
    limit: float,
    quantity: KinematicQuantity,
    sign: float = 1.0,
) -> Rule:
    return _per_drone(arrays, kind, limit, partial(scan_quantity, arrays, extents, quantity), sign)


def clearance_rules(
    arrays: FlightArrays, world: World, limits: Limits, rounding: float
) -> Iterator[Rule]:
    """One for the limit, and one for each clearance that obstacles have of their own."""
    bearing = bearing_of(arrays, world)
    for own, is_unknown, solids in world.groups_by_knowledge:
        scan = partial(scan_clearance, arrays, solids, bearing)
        limit = limits.clearance if own is None else own
        yield _per_drone(arrays, Kind.CLEARANCE, limit, scan, -1.0, rounding)._replace(
            obstacle=partial(_nearest, world, solids), is_measure=not is_unknown
        )
    if not world.terrain.is_flat:
        _, slope, limit = world.steepness(limits.clearance, limits.min_altitude)
        steep = world.steep_ground(slope), world.steep_ground()
        if len(steep[0].tiles):
            scan = partial(scan_steep_ground, arrays, steep, steep[0].scratch())
            rule = _per_drone(arrays, Kind.CLEARANCE, limit, scan, -1.0, rounding)
            yield rule._replace(obstacle=lambda _point, _time: NAME)


def _nearest(world: World, solids: Solids, point: Position, _time: float) -> str:
    return world.nearest_obstacle(point, solids).name


def encounter_rules(
    arrays: FlightArrays, world: World, whole: Span, limits: Limits, rounding: float
) -> Iterator[Rule]:
    """The clearance from each group of moving obstacles, over the span `whole`."""
    for group in world.traffic:
        scan = partial(scan_encounters, arrays, group.movers, whole)
        limit, margin = group.clearance(limits), rounding + group.rounding
        rule = _per_drone(arrays, Kind.CLEARANCE, limit, scan, -1.0, margin)
        yield rule._replace(obstacle=group.nearest, is_held=False)


def separation_rule(
    arrays: FlightArrays, terrain: Terrain, whole: Span, limits: Limits, rounding: float
) -> Rule:
    rises = pad_rises(arrays, terrain) / limits.downwash
    if limits.downwash != 1.0:
        # With every height divided by the downwash, the stretched distance is the plain one.
        arrays = arrays._replace(controls=limits.squashed(arrays.controls))
        terrain = Terrain(terrain.heights / limits.downwash, terrain.placement)
    pads = PadRule(
        (limits.min_altitude - SLACK) / limits.downwash,
        limits.pad_separation - PAD_TOLERANCE,
        terrain.ground,
        rises,
    )

    def scan_all(record: BoundRecord) -> None:
        scan_separation(arrays, pads, record, whole)

    def scan_one(record: BoundRecord, pair: Subject) -> None:
        scan_pair(arrays, pads, record, pair, (arrays.first[pair[0]], arrays.first[pair[1]]), whole)

    return Rule(Kind.SEPARATION, limits.separation, scan_all, scan_one, -1.0, 2 * rounding)


def motion_rules(arrays: FlightArrays, extents: Floats, limits: Limits) -> Iterator[Rule]:
    """Speed, climb and acceleration within pieces, and the jerk."""
    rule_on = partial(_kinematic_rule, arrays, extents)
    yield rule_on(Kind.SPEED, limits.speed, KinematicQuantity(VELOCITY, _HORIZONTAL))
    if limits.ascent is None:
        both_ways = KinematicQuantity(VELOCITY, lower=_DOWN_TO_ZERO, upper=_UP_TO_ZERO)
        yield rule_on(Kind.CLIMB, limits.climb, both_ways)
    else:
        yield rule_on(Kind.CLIMB, limits.climb, KinematicQuantity(VELOCITY, lower=_DOWN_TO_ZERO))
        yield rule_on(Kind.ASCENT, limits.ascent, KinematicQuantity(VELOCITY, upper=_UP_TO_ZERO))
    # The magnitude is measured even where it has no limit.
    for kind, limit, axes in (
        (Kind.ACCELERATION, limits.acceleration or math.inf, _ALL),
        (Kind.ACCELERATION_XY, limits.acceleration_xy, _HORIZONTAL),
        (Kind.ACCELERATION_Z, limits.acceleration_z, _VERTICAL),
    ):
        if limit is not None:
            yield rule_on(kind, limit, KinematicQuantity(ACCELERATION, axes))
    yield _per_drone(arrays, Kind.JERK, limits.jerk or math.inf, partial(scan_jerk, arrays))


def altitude_rules(
    arrays: FlightArrays, extents: Floats, world: World, limits: Limits
) -> Iterator[Rule]:
    """Ceiling, minimum altitude and ground."""

    def rule(kind: Kind, limit: float, sign: float) -> Rule:
        skips_vertical = kind is Kind.MIN_ALTITUDE
        terrain = world.ceiling_ground if kind is Kind.CEILING else world.terrain
        scanned = without_wobble(arrays, terrain, limit) if skips_vertical else arrays
        if not terrain.is_flat:
            meter = Altimeter(terrain.ground, sign, skips_vertical)
            return _per_drone(arrays, kind, limit, partial(scan_altitude, scanned, meter), sign)
        quantity = (_HEIGHT if sign > 0 else _DEPTH)._replace(skips_vertical=skips_vertical)
        return _kinematic_rule(scanned, extents, kind, limit, quantity, sign)

    yield rule(Kind.CEILING, limits.ceiling, 1.0)
    # The least height is measured even where only the ground limits it.
    yield rule(Kind.MIN_ALTITUDE, limits.min_altitude or -math.inf, -1.0)
    yield rule(Kind.GROUND, 0.0, -1.0)


def bounds_rule(
    arrays: FlightArrays, extents: Floats, bounds: Floats, terrain: Terrain, ceiling: float
) -> Rule:
    (west, south, floor), (east, north, top) = bounds
    # A face that the ground or the ceiling already guards would report each fault twice.
    lower = as_vec((west, south, floor if floor > terrain.ground.lowest else -math.inf))
    upper = as_vec((east, north, top if top < terrain.ground.highest + ceiling else math.inf))
    return _kinematic_rule(
        arrays, extents, Kind.BOUNDS, 0.0, KinematicQuantity(POSITION, lower=lower, upper=upper)
    )


def endurance_rule(arrays: FlightArrays, terrain: Terrain, whole: Span, endurance: float) -> Rule:
    scan = partial(scan_endurance, lowered(arrays, terrain), terrain.ground, whole)
    return _per_drone(arrays, Kind.ENDURANCE, endurance, scan)


def knot_rules(arrays: FlightArrays, straight: Flags, limits: Limits) -> Iterator[Rule]:
    """Jumps between pieces. Drones marked `straight` may change their velocity at once."""
    yield _per_drone(arrays, Kind.POSITION_JUMP, 0.0, partial(scan_position_jumps, arrays))
    stated = limits.acceleration, limits.acceleration_xy, limits.acceleration_z
    scan = partial(scan_velocity_jumps, arrays, straight, as_vec([a or math.inf for a in stated]))
    yield _per_drone(arrays, Kind.VELOCITY_JUMP, 0.0, scan)
