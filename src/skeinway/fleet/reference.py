"""A formation on its way: where each of its slots is at every tick."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel
from skeinway.core.motion import TICK, Pace, duration_in_ticks, time_scale
from skeinway.core.vectors import Vec, add, clamp, lerp, row, set_row
from skeinway.trajectory.time_parameterisation import time_parameterise
from skeinway.world.free_space import Space

_PHASE, _COS, _SIN = range(3)
_PACE_SAMPLES = 64
_CATCHING_UP = 1.2
_HEADING_SECONDS = 3.0
"""A formation that faces its heading faces along the chord from this long ago to this far ahead."""


class Formation(NamedTuple):
    """Slots that go with a virtual leader, and pass through keyframes and turn on the way."""

    leader: Floats
    """(tick, 3): the leader's track. All stays as it is after the last tick."""
    poses: Floats
    """(tick, 3): the phase, and the cosine and sine of the turn. At phase k the slots are at
    keyframe k, and between two keyframes they are on the straight line."""
    keyframes: Floats
    """(keyframe, slot, 3), two or more: offsets from the leader, before the turn."""

    @property
    def size(self) -> int:
        """How many slots it has."""
        return int(self.keyframes.shape[1])

    passes: Floats = np.empty(0)
    """(via,): the ticks at which the leader passes each via point."""

    def slots(self, tick: int) -> Floats:
        """(slot, 3). A negative tick counts from the end."""
        slots = np.empty((self.size, 3))
        _place_all(self, tick + len(self.leader) * (tick < 0), slots)
        return slots


def travelling(leader: Floats, offsets: Floats) -> Formation:
    return keyframed(leader, [offsets, offsets], np.zeros(len(leader)), np.zeros(len(leader)))


def changing(leader: Floats, before: Floats, after: Floats, pace: Pace) -> Formation:
    """A formation that changes shape as its leader travels, slowed until its slots keep a pace."""
    moves = after - before
    extreme = [np.hypot(*moves.T[:2]).max(), 0.0, -np.abs(moves[:, 2]).max()]
    run = time_parameterise(np.array([np.zeros(3), extreme]), pace)
    blend = np.linalg.norm(run, axis=1) / max(math.hypot(*extreme), 1e-300)
    ticks = max(duration_in_ticks(leader), duration_in_ticks(blend))
    leader, blend = time_scale(leader, ticks), time_scale(blend, ticks)
    return _paced(leader, [before, after], blend, np.zeros(len(blend)), pace)


def facing_ahead(
    leader: Floats, offsets: Floats, front: float, turn: float, pace: Pace
) -> Formation:
    """A formation that turns on the spot to its heading, follows that, and ends turned by `turn`.

    `front` is the direction that it faces now. Both are radians, anticlockwise from east.
    """
    reach = round(_HEADING_SECONDS / TICK)
    padded = np.pad(leader, ((reach, reach), (0, 0)), mode="edge")
    chords = padded[2 * reach :] - padded[: -2 * reach]
    moving = np.flatnonzero(np.hypot(*chords.T[:2]) > 1e-6)
    headings = np.unwrap([0.0, *(np.arctan2(chords[moving, 1], chords[moving, 0]) - front)])[1:]
    ticks = np.arange(len(leader))
    angles = np.interp(ticks, moving, headings) if len(moving) else np.zeros(len(leader))
    last = np.unwrap([angles[-1], turn])[1]
    radius = max(np.hypot(*offsets.T[:2]).max(), 1e-3)
    lead_in, lead_out = (
        _swing(a, b, radius, pace) for a, b in ((0, angles[0]), (angles[-1], last))
    )
    leader = np.pad(leader, ((len(lead_in), len(lead_out)), (0, 0)), mode="edge")
    angles = np.concatenate([lead_in, angles, lead_out])
    return _paced(leader, [offsets, offsets], np.zeros(len(leader)), angles, pace)


def follower_pace(formation: Formation, pace: Pace) -> Pace:
    """The pace with no more vertical speed than a formation needs, where that is slow to stop.

    Followers look as far ahead as they need to stop, so it would slow them on a level way too.
    """
    level = pace.speed / pace.level_acceleration
    needed = _CATCHING_UP * float(np.abs(_sampled_velocities(formation)[:, 2]).max())
    return with_vertical_speed(pace, max(needed, level * pace.vertical_acceleration))


def with_vertical_speed(pace: Pace, most: float) -> Pace:
    return pace._replace(climb=min(pace.climb, most), ascent=min(pace.upward, most))


def _sampled_velocities(formation: Formation) -> Floats:
    """Those of all slots at some ticks, (n, 3)."""
    ticks = np.linspace(0, len(formation.leader) - 2, _PACE_SAMPLES).astype(int).tolist()
    return np.vstack([formation.slots(tick + 1) - formation.slots(tick) for tick in ticks]) / TICK


def _swing(start: float, end: float, radius: float, pace: Pace) -> Floats:
    """Angles from rest to rest that move a point at `radius` along its arc within a pace."""
    ends = np.array([[start, 0.0, 0.0], [end, 0.0, 0.0]]) * radius
    angles: Floats = time_parameterise(ends, pace)[:, 0] / radius
    return angles


def keyframed(leader: Floats, keyframes: ArrayLike, phases: Floats, angles: Floats) -> Formation:
    """A formation with a phase and a turn in radians, (tick,) each, at each tick of its leader."""
    poses = np.column_stack([phases, np.cos(angles), np.sin(angles)])
    return Formation(
        *(np.ascontiguousarray(each, np.float64) for each in (leader, poses, keyframes))
    )


def _paced(
    leader: Floats, keyframes: ArrayLike, phases: Floats, angles: Floats, pace: Pace
) -> Formation:
    """The formation, slowed as a whole until its fastest slot keeps a pace's speeds."""
    velocities = _sampled_velocities(keyframed(leader, keyframes, phases, angles))
    excess = max(pace.seconds_at_top_speed(velocities).max(), 1.0)
    ticks = math.ceil(duration_in_ticks(leader) * excess)
    leader, phases, angles = (time_scale(track, ticks) for track in (leader, phases, angles))
    return keyframed(leader, keyframes, phases, angles)


@kernel
def ticks_left(formation: Formation, tick: int) -> int:
    """How long the slots still move. It is 0 or less once they have stopped."""
    return len(formation.leader) - 2 - tick


@kernel
def _pose_at(formation: Formation, tick: int) -> tuple[Vec, Vec]:
    """The leader's place, and the row of `poses`."""
    tick = min(tick, len(formation.leader) - 1)
    return row(formation.leader, tick), row(formation.poses, tick)


@kernel
def _placed(formation: Formation, slot: int, leader: Vec, pose: Vec) -> Vec:
    frames = formation.keyframes
    key = min(int(pose[_PHASE]), len(frames) - 2)
    x, y, z = lerp(row(frames[key], slot), row(frames[key + 1], slot), pose[_PHASE] - key)
    return add(leader, (pose[_COS] * x - pose[_SIN] * y, pose[_SIN] * x + pose[_COS] * y, z))


@kernel
def _place_all(formation: Formation, tick: int, slots: Floats) -> None:
    leader, pose = _pose_at(formation, tick)
    for slot in range(len(slots)):
        set_row(slots, slot, _placed(formation, slot, leader, pose))


@kernel
def slot_at(space: Space, formation: Formation, slot: int, tick: int) -> Vec:
    """Where a slot is at a tick, or the nearest point of the box if it is outside."""
    return clamp(_placed(formation, slot, *_pose_at(formation, tick)), space.lower, space.upper)


@kernel
def fill_slots(space: Space, formation: Formation, tick: int, slots: Floats) -> None:
    """Write `slot_at` for every slot, (slot, 3)."""
    _place_all(formation, tick, slots)
    for slot in range(len(slots)):
        set_row(slots, slot, clamp(row(slots, slot), space.lower, space.upper))
