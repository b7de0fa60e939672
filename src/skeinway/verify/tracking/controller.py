"""A multicopter's position controller, along one axis or in the horizontal plane.

It has ArduPilot's two stages. Input shaping turns the commanded curve into a set point that keeps
the vehicle's acceleration and jerk; its gains follow from those two limits. A cascade of a position
and a velocity loop then flies the airframe after the set point; its constants are fitted to logs.

A vertical quantity is a float. A horizontal one is complex, east + north * 1j, so that one function
serves for both. Units are metres and seconds.
"""

import math
from typing import Generic, NamedTuple, TypeVar

from skeinway.core.jit import finite_kernel

STEP = 0.0625
"""Seconds between the model's updates."""

Value = TypeVar("Value", float, complex)


class Shaping(NamedTuple):
    """The vehicle's limits, which set the gains of its input shaping."""

    speed: float
    """The most that closing a position error adds to the commanded velocity."""
    acceleration: float
    jerk: float


class Airframe(NamedTuple):
    """The position and velocity loops, and the aircraft that they fly."""

    position_gain: float
    velocity_gain: float
    integral_gain: float
    response: float
    """The time constant with which the thrust follows the acceleration asked for."""
    drag: float
    """Deceleration for each m/s, from the rotors."""
    body_drag: float
    """Deceleration for each (m/s)^2."""
    latency: float
    """The mean age of the commanded velocity, which the firmware renews ten times a second."""


class ControllerState(NamedTuple, Generic[Value]):
    set_position: Value
    set_velocity: Value
    set_acceleration: Value
    position: Value
    velocity: Value
    thrust: Value
    """As an acceleration, with gravity left out."""
    integral: Value


@finite_kernel
def at_rest(position: Value) -> ControllerState[Value]:
    zero = 0.0 * position
    return ControllerState(position, zero, zero, position, zero, zero, zero)


@finite_kernel
def aim_at(
    state: ControllerState[Value], position: Value, velocity: Value
) -> ControllerState[Value]:
    """The state with another set point."""
    aircraft = state.position, state.velocity, state.thrust, state.integral
    return ControllerState(position, velocity, state.thrust, *aircraft)


@finite_kernel
def restart(state: ControllerState[Value]) -> ControllerState[Value]:
    """The state as the controller begins a new mode: its set point is where the aircraft is."""
    return aim_at(state, state.position, state.velocity)


@finite_kernel
def _squared(value: Value) -> float:
    return value.real * value.real + value.imag * value.imag


@finite_kernel
def limit_length(value: Value, most: float) -> Value:
    squared = _squared(value)
    return value if squared <= most * most else value * (most / math.sqrt(squared))


@finite_kernel
def square_root_controller(error: Value, gain: float, deceleration: float) -> Value:
    """The rate at which to close an error e: k e when it is small, and beyond that the rate from
    which a deceleration a stops in time, sqrt(2 a |e| - (a / k)^2)."""
    squared, linear = _squared(error), deceleration / (gain * gain)
    if squared <= linear * linear:
        return error * gain
    size = math.sqrt(squared)
    return error * (math.sqrt(deceleration * (2.0 * size - linear)) / size)


@finite_kernel
def closing_velocity(shaping: Shaping, error: Value) -> Value:
    """What input shaping adds to the commanded velocity, for the set point's position error."""
    gain = min(0.5 * shaping.jerk / shaping.acceleration, 0.25 / STEP)
    return limit_length(
        square_root_controller(error, gain, shaping.acceleration / 2), shaping.speed
    )


@finite_kernel
def shaped_acceleration(
    shaping: Shaping, state: ControllerState[Value], velocity: Value, feedforward: Value
) -> Value:
    """The set point's next acceleration, towards a velocity, within the limit on jerk."""
    gain = min(shaping.jerk / shaping.acceleration, 0.75 / STEP)
    wanted = square_root_controller(velocity - state.set_velocity, gain, shaping.jerk)
    wanted = limit_length(wanted, shaping.acceleration) + feedforward
    change = limit_length(wanted - state.set_acceleration, shaping.jerk * STEP)
    return state.set_acceleration + change


@finite_kernel
def drag(airframe: Airframe, velocity: Value) -> Value:
    """The deceleration that the air causes."""
    return (airframe.drag + airframe.body_drag * math.sqrt(_squared(velocity))) * velocity


@finite_kernel
def advance(
    airframe: Airframe, state: ControllerState[Value], set_acceleration: Value
) -> ControllerState[Value]:
    """The state one step later."""
    position_error = state.set_position - state.position
    error = airframe.position_gain * position_error + state.set_velocity - state.velocity
    asked = set_acceleration + airframe.velocity_gain * error + state.integral
    thrust = state.thrust + (asked - state.thrust) * (STEP / (airframe.response + STEP))
    set_velocity = state.set_velocity + set_acceleration * STEP
    velocity = state.velocity + (thrust - drag(airframe, state.velocity)) * STEP
    return ControllerState(
        state.set_position + (state.set_velocity + set_velocity) * (STEP / 2),
        set_velocity,
        set_acceleration,
        state.position + (state.velocity + velocity) * (STEP / 2),
        velocity,
        thrust,
        state.integral + error * (airframe.integral_gain * STEP),
    )
