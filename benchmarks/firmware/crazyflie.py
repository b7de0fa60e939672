"""A Crazyflie in rotorpy: its geometric controller at 100 Hz, aerodynamics and gains."""

import numpy as np
from rotorpy.controllers.quadrotor_control import SE3Control
from rotorpy.vehicles.crazyflie_params import quad_params
from rotorpy.vehicles.multirotor import Multirotor

STEP = 0.01
"""Seconds between the controller's updates."""


def fly_crazyflie(flight):
    """Times, and the true positions then, (time, 3)."""
    times = np.arange(0.0, flight.duration + 3.0, STEP)
    wanted, velocities = flight.positions(times)[:, 0], flight.velocities(times)[:, 0]
    accelerations = np.gradient(velocities, STEP, axis=0)
    hover = np.sqrt(quad_params["mass"] * 9.81 / (4 * quad_params["k_eta"]))
    state = {"x": wanted[0], "v": np.zeros(3), "q": np.array([0.0, 0, 0, 1]), "w": np.zeros(3)}
    state |= {"wind": np.zeros(3), "rotor_speeds": np.full(4, hover)}
    vehicle, controller = Multirotor(quad_params, state), SE3Control(quad_params)
    rest = {"x_dddot": np.zeros(3), "x_ddddot": np.zeros(3), "yaw": 0.0, "yaw_dot": 0.0}
    positions = []
    for time, x, x_dot, x_ddot in zip(times, wanted, velocities, accelerations, strict=True):
        positions.append(state["x"])
        target = {"x": x, "x_dot": x_dot, "x_ddot": x_ddot} | rest
        state = vehicle.step(state, controller.update(time, state, target), STEP)
    return times, np.array(positions)
