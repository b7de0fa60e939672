"""The public names. Use them as attributes of the package: `skeinway.plan`."""

from skeinway.core.errors import InputError, NoFlightError, NoRouteError, SkeinwayError
from skeinway.core.flights.flight import Flight, Location
from skeinway.core.limits import Limits
from skeinway.core.vehicle import Vehicle
from skeinway.formats.flights.export import export
from skeinway.formats.flights.load import load_flight
from skeinway.formats.training.recipes import load_recipe
from skeinway.learning.recipes import Recipe
from skeinway.mission.load import load_mission
from skeinway.mission.load_maps import load_world
from skeinway.mission.model import Fly, Form, Hold, Land, Light, Mission, Spin, Takeoff
from skeinway.mission.schema.vehicle import load_vehicle
from skeinway.navigation.lidar.scanner import Scanner
from skeinway.navigation.local.waypoint_loop import Decision
from skeinway.planning.find_route import find_route
from skeinway.planning.plan import plan
from skeinway.planning.result import Result
from skeinway.planning.train import train
from skeinway.policies.navigator import Navigator
from skeinway.report.view import view
from skeinway.routing.planners import Route
from skeinway.shapes.paint import Paint
from skeinway.verify.check import check
from skeinway.verify.verdict import Verdict, Violation
from skeinway.world.dynamic.obstacles import Moving, OtherShow, Sphere
from skeinway.world.ground.buried_obstacles import stand_on_ground
from skeinway.world.ground.terrain import Terrain
from skeinway.world.ground.water import Water
from skeinway.world.obstacles import Box, Boxes, Cylinder, Mesh, Prism
from skeinway.world.world import World

__all__ = [
    "Box",
    "Boxes",
    "Cylinder",
    "Decision",
    "Flight",
    "Fly",
    "Form",
    "Hold",
    "InputError",
    "Land",
    "Light",
    "Limits",
    "Location",
    "Mesh",
    "Mission",
    "Moving",
    "Navigator",
    "NoFlightError",
    "NoRouteError",
    "OtherShow",
    "Paint",
    "Prism",
    "Recipe",
    "Result",
    "Route",
    "Scanner",
    "SkeinwayError",
    "Sphere",
    "Spin",
    "Takeoff",
    "Terrain",
    "Vehicle",
    "Verdict",
    "Violation",
    "Water",
    "World",
    "check",
    "export",
    "find_route",
    "load_flight",
    "load_mission",
    "load_recipe",
    "load_vehicle",
    "load_world",
    "plan",
    "stand_on_ground",
    "train",
    "view",
]
