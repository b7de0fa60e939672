"""How closely a simulated quadrotor with a real controller follows planned city flights.

    python -m benchmarks.tracking [--flights 5] [--speed 8] [--wind 0] [--vehicle crazyflie]

Each flight takes off in Manhattan, crosses some blocks below 40 m and returns, under the default
limits. rotorpy flies it with its geometric controller, its aerodynamics and its own gains.
"""

import argparse
from importlib import import_module
from pathlib import Path

import numpy as np
from rotorpy.controllers.quadrotor_control import SE3Control
from rotorpy.vehicles.multirotor import Multirotor

import skeinway

STEP = 0.01
"""Seconds between the controller's updates."""
REACH = 150.0, 250.0
"""Metres from the pad to the goal."""


def planned_flights(world, limits, count):
    """Flights between random places that do not see each other."""
    random = np.random.default_rng(7)
    while count:
        pad, goal = np.column_stack([random.uniform(-300, 300, (2, 2)), [0.0, 20.0]])
        is_hidden = not world.airspace(limits.clearance).sees(np.add(pad, (0, 0, 10)), goal)
        if is_hidden and REACH[0] < np.linalg.norm(goal - pad) < REACH[1]:
            steps = skeinway.Takeoff(10), skeinway.Fly(goal), skeinway.Land()
            try:
                mission = skeinway.Mission(world, limits, pad, np.zeros((1, 3)), steps)
                yield skeinway.plan(mission).flight
                count -= 1
            except (skeinway.InputError, skeinway.NoRouteError):
                continue  # An end is in a building or a closed yard.


def flown(flight, parameters, wind):
    """The wanted and the simulated positions, each (step, 3)."""
    times = np.arange(0.0, flight.duration + 2.0, STEP)
    wanted, velocities = flight.positions(times)[:, 0], flight.velocities(times)[:, 0]
    accelerations = np.gradient(velocities, STEP, axis=0)
    hover = np.sqrt(parameters["mass"] * 9.81 / (4 * parameters["k_eta"]))
    state = {"x": wanted[0], "v": np.zeros(3), "q": np.array([0.0, 0, 0, 1]), "w": np.zeros(3)}
    state |= {"wind": np.array([wind, 0.0, 0.0]), "rotor_speeds": np.full(4, hover)}
    vehicle, controller = Multirotor(parameters, state), SE3Control(parameters)
    rest = {"x_dddot": np.zeros(3), "x_ddddot": np.zeros(3), "yaw": 0.0, "yaw_dot": 0.0}
    positions = []
    for time, x, x_dot, x_ddot in zip(times, wanted, velocities, accelerations, strict=True):
        positions.append(state["x"])
        target = {"x": x, "x_dot": x_dot, "x_ddot": x_ddot} | rest
        state = vehicle.step(state, controller.update(time, state, target), STEP)
    return wanted, np.array(positions)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--flights", type=int, default=5)
    parser.add_argument("--speed", type=float, default=skeinway.Limits.speed)
    parser.add_argument("--wind", type=float, default=0.0, help="m/s, from the west")
    parser.add_argument("--vehicle", default="crazyflie", help="one of rotorpy's")
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared")
    options = parser.parse_args()
    world = skeinway.load_world(options.data / "data/maps/geojson/manhattan_osm.geojson")
    limits = skeinway.Limits(speed=options.speed, ceiling=40)
    parameters = import_module(f"rotorpy.vehicles.{options.vehicle}_params").quad_params
    print("| Seconds | Worst error, m | Mean error, m | Clearance planned, m | Flown, m |")
    print("|---" * 5 + "|")
    for flight in planned_flights(world, limits, options.flights):
        wanted, positions = flown(flight, parameters, options.wind)
        errors = np.linalg.norm(positions - wanted, axis=1)
        planned, least = world.distances(wanted).min(), world.distances(positions).min()
        row = f"{errors.max():.2f} | {errors.mean():.2f} | {planned:.2f} | {least:.2f}"
        print(f"| {flight.duration:.0f} | {row} |", flush=True)


if __name__ == "__main__":
    main()
