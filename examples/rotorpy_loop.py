"""The Navigator flies a simulated quadrotor, with a real controller, through an unknown forest.

    pip install rotorpy
    python examples/rotorpy_loop.py [SEED]

The scanner is fixed to the airframe, so it tilts with it, and it is noisy. The navigator gets the
drone's true position. `Glide` turns its waypoints into set points that can always stop.
"""

import sys

import numpy as np
from rotorpy.controllers.quadrotor_control import SE3Control
from rotorpy.vehicles.hummingbird_params import quad_params
from rotorpy.vehicles.multirotor import Multirotor
from scipy.spatial.transform import Rotation

import skeinway
from skeinway.core.motion import TICK, Pace
from skeinway.navigation.casting import Simulator
from skeinway.navigation.gliding import Glide

CLEARANCE, TOLERANCE, LEAD = 1.0, 0.2, 2.0
START, GOAL = np.array([1.0, 1.0, 2.0]), np.array([39.0, 38.5, 4.0])
UPDATES = 10
"""Of the controller, in each tick."""

rng = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)
trunks = [
    skeinway.Cylinder((*rng.uniform(6, 34, 2), 0), rng.uniform(0.4, 1.5), 12) for _ in range(18)
]
world = skeinway.World([*trunks, skeinway.Box((12, 20, 0), (27, 21, 12))])

index = np.arange(20_000) + 0.5
up, turn = 1 - 2 * index / len(index), np.pi * (3 - np.sqrt(5)) * index
level = np.sqrt(1 - up**2)
rays = np.column_stack([level * np.cos(turn), level * np.sin(turn), up])
scanner = skeinway.Scanner(30, noise=0.05, dropout=0.1, directions=rays)
navigator = skeinway.Navigator(
    [(0, 0, 1), (40, 40, 8)], scanner, clearance=CLEARANCE, tolerance=TOLERANCE, lead=LEAD
)

hover = np.sqrt(quad_params["mass"] * 9.81 / (4 * quad_params["k_eta"]))
state = {"x": START, "v": np.zeros(3), "q": np.array([0.0, 0, 0, 1]), "w": np.zeros(3)}
state |= {"wind": np.zeros(3), "rotor_speeds": np.full(4, hover)}
vehicle, controller = Multirotor(quad_params, state), SE3Control(quad_params)
rest = {"x_dddot": np.zeros(3), "x_ddddot": np.zeros(3), "yaw": 0.0, "yaw_dot": 0.0}

glide, track = Glide(START, Pace(speed=3, climb=1.5, acceleration=2), LEAD), [START, START]
simulator, flown, errors = Simulator(scanner, world.solids, rng), [START], []
while len(track) * TICK < 300:
    if glide.is_ready:
        attitude = Rotation.from_quat(state["q"]).as_matrix()
        ranges = simulator.scan(state["x"], attitude=attitude)
        decision = navigator.step(state["x"], GOAL, ranges, attitude)
        if decision.status in ("arrived", "no_route"):
            break
        glide.make_for(decision.waypoint)
    track.append(glide.advance())
    first, middle, last = track[-3:]  # The set points are the quadratic spline of the track.
    velocity, acceleration = (middle - first) / TICK, (last - 2 * middle + first) / TICK**2
    for t in np.arange(UPDATES) * TICK / UPDATES:
        x = (first + middle) / 2 + velocity * t + acceleration * t**2 / 2
        target = {"x": x, "x_dot": velocity + acceleration * t, "x_ddot": acceleration} | rest
        errors.append(np.linalg.norm(state["x"] - x))
        state = vehicle.step(state, controller.update(t, state, target), TICK / UPDATES)
        flown.append(state["x"])

print(f"{decision.status} after {len(track) * TICK:.0f} s; unaided: {decision.unaided}")
print(f"least clearance {world.distances(flown).min():.2f} m, of {CLEARANCE:g} m asked for")
print(f"worst tracking error {max(errors):.2f} m, of {TOLERANCE:g} m allowed")
print(f"thinnest obstacle sure to be seen {navigator.thinnest:.2f} m")
