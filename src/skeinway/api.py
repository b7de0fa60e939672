"""The public names. Use them as attributes of the package: `skeinway.plan`."""

from skeinway.core.errors import InputError, NoFlightError, NoRouteError, SkeinwayError
from skeinway.core.flight import Flight, Location
from skeinway.core.limits import Limits
from skeinway.core.vehicle import Vehicle
from skeinway.fleet.paint import Paint
from skeinway.formats.exports import export
from skeinway.formats.flights import load_flight
from skeinway.formats.recipes import load_recipe
from skeinway.learning.recipes import Recipe
from skeinway.mission.experiments import train
from skeinway.mission.loading import load_mission
from skeinway.mission.maps import load_world
from skeinway.mission.model import Fly, Form, Hold, Land, Light, Mission, Spin, Takeoff
from skeinway.mission.navigator import Navigator
from skeinway.mission.planning import plan
from skeinway.mission.result import Result
from skeinway.mission.routes import find_route
from skeinway.mission.vehicles import load_vehicle
from skeinway.navigation.guide import Decision
from skeinway.navigation.scanner import Scanner
from skeinway.report.viewing import view
from skeinway.routing.planners import Route
from skeinway.verify.check import check
from skeinway.verify.verdict import Verdict, Violation
from skeinway.world.burial import stand_on_ground
from skeinway.world.moving import Moving, OtherShow, Sphere
from skeinway.world.obstacles import Box, Boxes, Cylinder, Mesh, Prism
from skeinway.world.terrain import Terrain
from skeinway.world.water import Water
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
