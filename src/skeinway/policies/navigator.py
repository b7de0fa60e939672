"""The sensing loop with the shipped policy, for a user's own simulator or companion computer."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.errors import InputError
from skeinway.formats.training.weights import read_weights
from skeinway.learning.inference.policy import Policy
from skeinway.navigation.lidar.scanner import Scanner
from skeinway.navigation.local.perception import NavigatorConfig
from skeinway.navigation.local.pilots import PolicyPilot
from skeinway.navigation.local.waypoint_loop import WaypointLoop
from skeinway.policies.store import Weights, shipped_policy
from skeinway.world.obstacles import Obstacle
from skeinway.world.world import World

_TOLERANCE = 0.1
"""Of a cell."""


class Navigator(WaypointLoop):
    """Gives safe waypoints to a goal, from range scans alone. Lengths are in metres.

    Args:
        bounds: The least and the greatest corner of the box that waypoints stay in.
        scanner: By default, `Scanner()`.
        clearance: The distance to keep from every obstacle of at least the width `thinnest`.
        cell: The step of the lattice that waypoints lie on.
        tolerance: How far the drone may stray from its way, and how near a waypoint counts as at
            it. By default, a tenth of a cell.
        lead: How far from a waypoint the next may be given, so that the drone need not stop.
        obstacle_speed: The most that obstacles move, as a share of the drone's speed.
        zones: What no scanner meets and the drone must keep its clearance from: no-fly zones.
        weights: A policy of your own, as `train` wrote it.
        fallback: Whether search takes over when the policy stalls.
    """

    def __init__(
        self,
        bounds: ArrayLike,
        scanner: Scanner | None = None,
        *,
        clearance: float = 2.0,
        cell: float = 1.0,
        tolerance: float | None = None,
        lead: float = 0.0,
        obstacle_speed: float = 0.0,
        zones: Iterable[Obstacle] = (),
        weights: Weights | None = None,
        fallback: bool = True,
    ) -> None:
        try:
            box = np.array(bounds, np.float64)
        except (TypeError, ValueError):
            raise InputError("The bounds must be two corners of three numbers each.") from None
        config = NavigatorConfig(
            bounds=box,
            scanner=scanner or Scanner(),
            clearance=clearance,
            cell=cell,
            tolerance=_TOLERANCE * cell if tolerance is None else tolerance,
            lead=lead,
            obstacle_speed=obstacle_speed,
        )
        if known := tuple(zones):
            space = World(known).airspace(clearance, box=box, margin=config.tolerance).space
            config = replace(config, known=space)
        super().__init__(config, PolicyPilot(_policy(weights)), fallback=fallback)

    @property
    def thinnest(self) -> float:
        """The width of the thinnest obstacle that it is sure to keep its clearance from."""
        return self.config.thinnest

    @property
    def room(self) -> float:
        """It arrives wherever the lattice has a route that keeps this far from obstacles."""
        return self.config.room


def _policy(weights: Weights | None) -> Policy:
    if weights is None:
        return shipped_policy()
    return weights if isinstance(weights, Policy) else read_weights(weights).policy
