"""One drone's flight through the stages of a show: waiting, take-off, the curve, and landing.

The stages are those of Skybrush's ArduCopter, which flies its own take-off and its own landing.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.bezier import point_at
from skeinway.core.flights.arrays import FlightArrays, curve_of, leg_at
from skeinway.core.jit import finite_kernel
from skeinway.core.vectors import set_row
from skeinway.verify.tracking.controller import (
    STEP,
    Airframe,
    ControllerState,
    Shaping,
    Value,
    advance,
    aim_at,
    at_rest,
    closing_velocity,
    restart,
    shaped_acceleration,
)

STEPS_A_SAMPLE = 4
SAMPLE = STEPS_A_SAMPLE * STEP
"""Seconds between the samples of a simulated flight."""
_HANDOVER = 0.7
"""The share of the take-off height from which the curve may take over."""


class Model(NamedTuple):
    """A vehicle as kernels see it."""

    horizontal: Shaping
    vertical: Shaping
    horizontal_airframe: Airframe
    vertical_airframe: Airframe
    lean_acceleration: float
    descent: float
    """Downward, this replaces the vertical shaping's speed."""
    feedforward: float
    """The share of the curve's acceleration that the controller is given: 0 or 1."""
    shapes_input: bool
    """If not, the curve itself is the set point."""
    takeoff_height: float
    landing_speed: float


class Schedule(NamedTuple):
    """When one drone's stages begin, in seconds."""

    begin: float
    """Of the simulation."""
    liftoff: float
    """Minus infinity for a drone that follows its curve from the start."""
    landing: float
    """Infinity for one that follows it to the end."""


class Samples(NamedTuple):
    """One drone's commands, (step, 3), and the flight that follows from them, (sample, 3)."""

    commands: Floats
    positions: Floats
    velocities: Floats

    @classmethod
    def empty(cls, samples: int) -> "Samples":
        return cls(np.zeros((STEPS_A_SAMPLE * (samples - 1) + 3, 3)), *np.zeros((2, samples, 3)))


@finite_kernel
def sample_curve(arrays: FlightArrays, drone: int, begin: float, points: Floats) -> None:
    """Fill in a drone's commanded positions, (step, 3), from one step before `begin`."""
    piece, until = arrays.first[drone], -math.inf
    curve, opens, rate = curve_of(arrays.controls, piece), 0.0, 0.0
    for step in range(len(points)):
        time = begin + (step - 1) * STEP
        if time >= until:
            piece, until = leg_at(arrays, drone, piece, time)
            curve, opens = curve_of(arrays.controls, piece), arrays.spans[piece, 0]
            rate = 1.0 / (arrays.spans[piece, 1] - opens)
        set_row(points, step, point_at(curve, min(max((time - opens) * rate, 0.0), 1.0)))


@finite_kernel
def _follow(
    model: Model,
    shaping: Shaping,
    airframe: Airframe,
    state: ControllerState[Value],
    commands: tuple[Value, Value, Value],
) -> ControllerState[Value]:
    """One step after the commanded positions of the last step, this one and the next."""
    before, now, after = commands
    acceleration = (after - 2.0 * now + before) * (1.0 / STEP**2)
    if not model.shapes_input:
        return advance(airframe, aim_at(state, now, (after - before) * (0.5 / STEP)), acceleration)
    fed = model.feedforward * acceleration
    velocity = (after - before) * (0.5 / STEP) - airframe.latency * (acceleration - fed)
    velocity += closing_velocity(shaping, now - state.set_position)
    return advance(airframe, state, shaped_acceleration(shaping, state, velocity, fed))


@finite_kernel
def _hold_velocity(
    shaping: Shaping, airframe: Airframe, state: ControllerState[Value], velocity: Value
) -> ControllerState[Value]:
    return advance(airframe, state, shaped_acceleration(shaping, state, velocity, 0.0 * velocity))


@finite_kernel
def _level(points: Floats, step: int) -> complex:
    return complex(points[step, 0], points[step, 1])


@finite_kernel
def simulate(
    model: Model, schedule: Schedule, commands: Floats, positions: Floats, velocities: Floats
) -> None:
    """Fill in samples, (sample, 3), of the flight after the commands of `sample_curve`."""
    pad, touchdown = commands[0, 2], commands[-1, 2]
    top = pad + model.takeoff_height
    level, upright = at_rest(_level(commands, 0)), at_rest(pad)
    is_taking_off = is_held_up = schedule.liftoff > -math.inf
    for step in range(len(commands) - 2):
        if step % STEPS_A_SAMPLE == 0:
            sample, at, moving = step // STEPS_A_SAMPLE, level.position, level.velocity
            set_row(positions, sample, (at.real, at.imag, upright.position))
            set_row(velocities, sample, (moving.real, moving.imag, upright.velocity))
        time = schedule.begin + (step + 0.5) * STEP
        heights = commands[step, 2], commands[step + 1, 2], commands[step + 2, 2]
        if is_taking_off:
            if time < schedule.liftoff:
                continue
            is_high = upright.position >= pad + _HANDOVER * model.takeoff_height
            is_taking_off = not (is_high and heights[1] >= upright.position)
            upright = upright if is_taking_off else restart(upright)
        elif time >= schedule.landing:
            if upright.position > touchdown:
                level = _hold_velocity(model.horizontal, model.horizontal_airframe, level, 0j)
                upright = _hold_velocity(
                    model.vertical, model.vertical_airframe, upright, -model.landing_speed
                )
            if upright.position <= touchdown:
                level, upright = at_rest(level.position), at_rest(touchdown)
            continue
        is_held_up = is_held_up and (is_taking_off or heights[1] < top)
        if is_held_up:
            heights = top, top, top
        speed = model.vertical.speed if heights[1] > upright.set_position else model.descent
        vertical = Shaping(speed, model.vertical.acceleration, model.vertical.jerk)
        upright = _follow(model, vertical, model.vertical_airframe, upright, heights)
        if not is_taking_off:
            places = _level(commands, step), _level(commands, step + 1), _level(commands, step + 2)
            level = _follow(model, model.horizontal, model.horizontal_airframe, level, places)
