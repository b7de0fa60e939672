"""Seeded mission files, each with its true scene and with what is known of its outcome.

The fleet starts in the west of a site and flies to the east. Obstacles leave both ends open and,
by a flood fill of the plan view, a way between them. A twist may then spoil that on purpose.
"""

import json

import numpy as np
import shapely

from tests.campaign import sites, vehicles
from tests.campaign.reference import Solid
from tests.campaign.sites import KINDS, PLACES, POND, Block, Site

TRAINED = ("tuned", "rndqn", "ddqn", "dqn")
_MAPS = [*KINDS, "no obstacles", "shapes", "shapes", "shapes", "geojson", "geojson", "tif surface"]
_MAPS += ["no obstacles"]
_PLANNERS = {"search": 8, "auto": 4, "learned": 4, "astar": 2, "rrt": 1, "apf": 1}
_PLANNERS |= dict.fromkeys(TRAINED, 0.3)
_TWISTS = {
    "none": 26,
    "start is goal": 2,
    "at the floor": 3,
    "at the ceiling": 2,
    "low take-off": 2,
    "no min_altitude": 2,
    "swept goal": 2,
    "at the clearance": 1,
    "just clear": 2,
    "goal just clear": 2,
    "narrow door": 2,
    "blocked start": 1,
    "blocked goal": 1,
    "walled in": 1,
    "over the ceiling": 0.5,
    "crowded": 0.5,
}
REFUSED = {
    "at the clearance": "because a show file rounds positions",
    "blocked start": "he start, at|of the start, at|ground position|between the ground and",
    "blocked goal": "goal of step",
    "walled in": "No route|[Tt]he leader|local minimum|stuck",
    "over the ceiling": "above the ceiling|outside the bounds",
    "crowded": "apart, closer than",
}
"""The twists that make a mission impossible, and what its refusal must say."""
_TIGHT = "narrow door", "just clear", "goal just clear", "walled in"
"""A scanner needs more room than these leave."""
_ON_A_LIMIT = *_TIGHT, "at the floor", "at the ceiling", "at the clearance"
"""Only a vehicle with no tracking error can fly these."""
_OWN_CLEARANCE = 2.5
"""The most that a block may have."""


def map_of(seed):
    return _MAPS[seed % len(_MAPS)]


class Case:
    scale, twists, planners = 1, _TWISTS, _PLANNERS
    """A site is 88 x 60 m at a scale of 1."""
    reach = 27
    """From the middle of the site to either end."""

    def __init__(self, seed, folder):
        self.seed, self.rng = seed, np.random.default_rng([8, seed])
        self.map, self.twist = map_of(seed), self._weighted(self.twists)
        self.planner, self.count = self._weighted(self.planners), self._count()
        self.limits, kind = self._limits(), KINDS[self.map]
        self.site = site = self._site(kind, folder)
        self.scene, self.features = site.scene, site.features
        self.spacing = 1.5 * self.limits["separation"] * self.limits.get("downwash", 1)
        self.radius = self._radius()
        self.ends = np.array([(x * self.reach, self.rng.uniform(-12, 12)) for x in (-1, 1)])
        if self.twist == "start is goal":
            self.ends[1] = self.ends[0]
        is_sensed = self.planner in ("search", "auto", "learned") and self._chance(0.07)
        self.is_sensed = is_sensed and self.twist not in _TIGHT and self.scale == 1
        blocks = [] if self.map == "no obstacles" else self._blocks()
        zoned = [blocks.pop(self._pick(0, -1))] if len(blocks) > 2 and self._chance(0.3) else []
        kind.write(site, blocks, *kind.suffix)
        self.start, self.goal = self._heights()
        for block in zoned:
            self._no_fly(block)
        self._enclose()
        if self._chance(0.4 if self.is_sensed else 0.2):
            self._traffic()
        self._apply_twist()
        self.scene.has_pads = self.takes_off
        self.document = self._document()
        self._choose_vehicle()
        self.file = folder / "mission.json"
        self.file.write_text(json.dumps(self.document))

    def _choose_vehicle(self):
        moves = [step[kind] for step in self.document["steps"] for kind in step if kind != "hold"]
        is_timed = any({"seconds", "until"} & set(keys) for keys in moves)
        rng = np.random.default_rng([9, self.seed])
        self.vehicle = str(rng.choice(vehicles.KINDS))
        if self.twist in _ON_A_LIMIT or is_timed:
            self.vehicle = "ideal"
        keys, self.figures = vehicles.make(self.vehicle, rng, self.site.folder)
        self.document |= keys

    def _pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def _chance(self, share):
        return self.rng.random() < share

    def _weighted(self, weights):
        shares = np.array(list(weights.values())) / sum(weights.values())
        return str(self.rng.choice(list(weights), p=shares))

    def _count(self):
        if self.twist in ("narrow door", "walled in", "at the clearance", "just clear"):
            return 1
        return max(self._pick(1, 1, 1, 2, 3, 4, 6), 2 * (self.twist == "crowded"))

    def _radius(self):
        """Of the room that the fleet needs at each end."""
        return 1.3 * self.spacing * (self.count > 1)

    def _limits(self):
        limits = {
            "clearance": self._pick(0.5, 1, 1.5, 2),
            "separation": self._pick(1.5, 2, 2.5),
            "speed": self._pick(4, 6, 8, 12),
            "climb": self._pick(2, 3, 4),
            "acceleration": self._pick(2, 4, 6),
            "ceiling": self._pick(28, 32, 45),
            "min_altitude": self._pick(1, 2.5, 2.5, 4),
            "pad_separation": 1,
        }
        if self.twist == "no min_altitude":
            limits["min_altitude"] = 0
        further = {"downwash": 1.25, "ascent": 2.5, "endurance": 900}
        further |= {"acceleration_xy": 3, "acceleration_z": 1.5, "pad_slope": 34}
        return limits | {name: value for name, value in further.items() if self._chance(0.12)}

    def _site(self, kind, folder):
        has_terrain = kind.takes_terrain and self._chance(0.55)
        self.place = self._pick(*list(PLACES)[: -1 if kind.is_on_earth or has_terrain else None])
        centre = 0, 0
        if self._chance(0.25):
            centre = self._pick(900, 3000, 50_000) * self.rng.choice([-1, 1], 2)
            centre = centre.clip(-6000, 6000) if kind.suffix else centre
        is_surveyed = has_terrain or kind.is_surveyed
        place = PLACES[self.place]
        site = Site(self.rng, folder, self.limits, place, centre, is_surveyed, self.scale)
        site.features += ["far from the origin"] * bool(site.centre.any())
        if has_terrain:
            site.features.append(self._pick(*sites.TERRAINS[: 1 + 2 * (not site.centre.any())]))
            sites.terrain(site, site.features[-1])
        return site

    def _blocks(self):
        """They leave a lane a metre wide, even as the coarsest map of their kind has them."""
        kind, half = KINDS[self.map], self.site.half
        keep = _OWN_CLEARANCE + kind.growth + 0.5 + 2 * self.is_sensed
        ends = shapely.points(self.ends)
        walled = self.twist in ("narrow door", "walled in")
        room, blocks = keep + max(self.radius, 9 * walled) + 1, []
        area = shapely.box(*(8 - half), *(half - 8))
        for _ in range(self.rng.integers(4, 10)):
            corner = self.rng.integers((-22, -20), (16, 14))
            if not blocks:
                corner = np.array([-2, round(self.ends[:, 1].mean()) - 2])
            size, height = self.rng.integers(3, (8, 12)), self._pick(6, 10, 14, 20, 34, 50)
            if not blocks and kind.write in (sites.las, sites.cloud) and self._chance(0.4):
                corner, size = np.array([-9, self._pick(4, -22)]), POND  # It spares z = 0.
            block = Block(*corner.tolist(), *(corner + size).tolist(), height)
            rest = area.difference(block.outline.buffer(keep))
            parts = [part for part in shapely.get_parts(rest) if part.covers(ends).all()]
            if parts and block.outline.distance(ends).min() > room:
                area, blocks = parts[0], [*blocks, block]
        return blocks or [Block(0, 22, 4, 26, 10)]

    def _heights(self):
        """The start and the goal, with room for any shape of the fleet."""
        room = 1.5 * self.radius + 0.5
        lowest, highest = self.limits["min_altitude"] + room, self.limits["ceiling"] - 1.4 * room
        self.altitudes = self.rng.uniform(lowest, max(lowest, min(highest, lowest + 8)), 2)
        self.takes_off = self._chance(0.5) and self.twist not in ("at the clearance", "just clear")
        if self.twist == "low take-off":
            self.takes_off, self.altitudes[0] = True, self.limits["min_altitude"]
        if self.twist == "start is goal":
            self.altitudes[1] = self.altitudes[0]
        places = self.site.placed(self.ends)
        return np.column_stack([places, self.scene.ground(places) + self.altitudes])

    def _no_fly(self, block):
        self.features.append("no-fly zone")
        site, shape = self.site, self.site.in_world(block.outline)
        zone = self._pick({}, {"top": block.height}, {"floor": 8, "top": 8 + block.height})
        zone |= self._pick({}, {"clearance": _OWN_CLEARANCE}, {"clearance": 0.25})
        if self._chance(0.5):
            shape, zone = shape.centroid, zone | {"radius": 1.5}
        site.stand(shape, **{"top": np.inf} | zone)
        if self.scene.plane is not None and self._chance(0.5):
            site.add("zones.geojson", sites.feature(site, shape, **zone), kind="no-fly")
        else:
            corners = shapely.get_coordinates(shape).tolist()
            if self.scene.plane is not None and self._chance(0.4):
                corners = [dict(zip(("lon", "lat"), site.degrees(c), strict=True)) for c in corners]
            where = {"at": corners[0]} if "radius" in zone else {"outline": corners[:-1]}
            site.world["obstacles"].append({"no_fly": zone | where | {"name": "the crowd"}})

    def _enclose(self):
        site, half = self.site, self.site.half
        outline = site.in_world(shapely.box(*(1 - half), *(half - 1)))
        if self._chance(0.3):
            lower, upper = np.reshape(outline.bounds, (2, 2))
            lowest, highest = np.add(site.ground_under(outline), (-15, 70 * self.scale))
            lowest *= self.scene.doubt not in (0, 0.002)
            self.scene.bounds = np.array([(*lower, lowest), (*upper, highest)])
            site.world["bounds"] = self.scene.bounds.tolist()
        if self._chance(0.2):
            self.features.append("keep-in fence")
            shape = site.in_world(
                shapely.box(*(6, 8) - half, *half - (6, 8)).buffer(4, quad_segs=1)
            )
            zone = self._pick({}, {"top": 70 * self.scale}, {"radius": 44 * self.scale})
            zone |= self._pick({}, {}, {"clearance": 0.25}, {"name": "the site"})
            where = {"outline": shape.exterior.coords[:-1]}
            if "radius" in zone:
                shape, where = shape.centroid, {"at": shape.centroid.coords[0]}
            site.fence(shape, zone.get("top"), zone.get("radius", 0), zone.get("clearance"))
            if self.scale > 1 and not self.takes_off and self._chance(0.7):
                zone["floor"] = 2
                self.features.append("a floor in the fence")
                site.stand(shape, 2, radius=zone.get("radius", 0), clearance=zone.get("clearance"))
            if self.scene.plane is not None and self._chance(0.5):
                site.add("fence.geojson", sites.feature(site, shape, **zone), kind="keep-in")
            else:
                site.world["keep_in"] = where | zone

    def _traffic(self):
        """Each crosses the middle of the site, at about the fleet's height and time."""
        self.features.append("moving")
        for number in range(self.rng.integers(1, 4)):
            x, sign = self.rng.uniform(-8, 8), self._pick(-1, 1)
            places = self.site.placed(np.array([(x, -45 * sign), (x, 45 * sign)]))
            height = (self.start[2] + self.goal[2]) / 2 + self.rng.uniform(-2, 1)
            points = np.column_stack([places, [height, height]])
            half, meeting = 45 / self.rng.uniform(1, 4), self.rng.uniform(3, 12)
            times = meeting + np.array([-half, half])
            kind = self._pick("sphere", "box", "cylinder", "prism", "show")
            if kind == "show" and not self.is_sensed:
                self._other_show(f"show{number}", times, points)
            else:
                self._mover("sphere" if kind == "show" else kind, times, points)

    def _other_show(self, name, times, points):
        offsets = np.array([(0, 0, 0), (0, 0, 3), (2, 2, -2)])
        times, files, folder = times.round(3), f"{name}.npz", self.site.folder
        np.savez(folder / files, times=times - times[0], positions=points[:, None] + offsets)
        if self._chance(0.5):
            files = [f"{name}-{drone}.csv" for drone in range(len(offsets))]
            for file, offset in zip(files, offsets, strict=True):
                rows = np.column_stack([1000 * (times - times[0]), points + offset])
                np.savetxt(folder / file, rows, ["%.0f", "%.6f", "%.6f", "%.6f"], ",")
        own = self._pick({}, {}, {"clearance": 3.0})
        self.site.world["moving"].append({"show": {"file": files, "start": times[0], **own}})
        track = _track(times, points, False)
        for x, y, z in offsets.tolist():
            solid = Solid(shapely.Point(x, y), z, z, track=track, is_drone=True, **own)
            self.scene.solids.append(solid)

    def _mover(self, kind, times, points):
        a, b, c = self.rng.uniform(1, 3, 3).tolist()
        corners = [(-a, -b), (a, -b), (0, 0), (a, b), (-a, b)]
        entry, solid = {
            "sphere": ({"radius": a}, Solid(shapely.Point(0, 0), 0, 0, rounded=a)),
            "box": ({"size": [2 * a, 2 * b, c]}, Solid(shapely.box(-a, -b, a, b), 0, c)),
            "cylinder": ({"radius": a, "height": c}, Solid(shapely.Point(0, 0), 0, c, a)),
            "prism": ({"outline": corners, "height": c}, Solid(shapely.Polygon(corners), 0, c)),
        }[kind]
        if repeat := self._chance(0.4):
            times, points = np.append(times, 2 * times[1] - times[0]), points[[0, 1, 0]]
        if self._chance(0.3):
            entry["clearance"] = solid.clearance = self._pick(0.3, 3.0)
        track = [{"time": t, "at": at} for t, at in zip(times, points.tolist(), strict=True)]
        self.site.world["moving"].append({kind: entry | {"track": track, "repeat": repeat}})
        solid.track = _track(times, points, repeat)
        self.scene.solids.append(solid)

    def _wall(self, centre, west, south, east, north):
        x, y, _ = centre
        lower, upper = [x + west, y + south, -100], [x + east, y + north, 200]
        self.site.world["obstacles"].append({"box": {"min": lower, "max": upper}})
        self.scene.solids.append(Solid(shapely.box(*lower[:2], *upper[:2]), -100, 200))

    def _apply_twist(self):
        clearance = self.limits["clearance"]
        match self.twist:
            case "at the clearance":
                self._wall(self.start, clearance, -1, clearance + 1, 1)
            case "just clear":
                self._wall(self.start, clearance + 0.02, -1, clearance + 1, 1)
            case "goal just clear":
                west = self.spacing * (self.count > 1) + clearance + self._pick(0.02, 0.04, 0.1)
                self._wall(self.goal, west, -1, west + 1, 1)
            case "blocked start" | "blocked goal":
                end = self.start if self.twist == "blocked start" else self.goal
                reach = self.radius + 0.1 if self.radius else -0.9 * clearance
                self._wall(end, -reach, -1 - self.radius, 3 + self.radius, 1 + self.radius)
            case "swept goal":
                self.features += ["moving"] * ("moving" not in self.features)
                way = np.array([(0, -40, -1), (0, 40, -1)]) * (1, self._pick(-1, 1), 1)
                times = self.rng.uniform(8, 30) + np.array([-15, 15])
                self._mover(self._pick("sphere", "box"), times, self.goal + way)
            case "narrow door" | "walled in":
                play = self._pick(0.02, 0.1, 0.3, 1) if self.twist == "narrow door" else -0.1
                door = self.rng.uniform(-1, 1) + np.array([-1, 1]) * (clearance + play / 2)
                walls = [(5, -6, 6, 6), (-6, 5, 6, 6), (-6, -6, 6, -5)]
                for wall in [*walls, (-6, -6, -5, door[0]), (-6, door[1], -5, 6)]:
                    self._wall(self.goal, *wall)

    def _position(self, point, altitude, *, is_exact=False):
        """In degrees where the height must count from the ground as the map has it."""
        if self.scene.plane is not None and (is_exact or self._chance(0.3)):
            lon, lat = self.site.degrees(point[:2])
            return {"lat": lat, "lon": lon, "alt": float(altitude)}
        return [*point[:2].tolist(), float(self.scene.ground(point[:2]) + altitude)]

    def point(self, position):
        """Where a position of the mission file truly is."""
        if not isinstance(position, dict):
            return np.array(position)
        place = np.array(self.scene.plane(position["lon"], position["lat"]))
        return np.append(place, self.scene.ground(place) + position["alt"])

    def _altitude(self, end, offsets):
        """Of the start, 0, or the goal, 1. Where a twist asks for it, one slot is at a limit."""
        place = (self.start, self.goal)[end][:2]
        ground = self.scene.ground(place + offsets) - self.scene.ground(place)
        doubt = 2 * self.scene.doubt * (self.count > 1)
        return {
            "at the floor": self.limits["min_altitude"] + ground.max() + doubt,
            "at the ceiling": self.limits["ceiling"] + ground.min() - doubt,
            "over the ceiling": self.limits["ceiling"] + 0.5 + 0.4 * self.radius,
        }.get(self.twist, self.altitudes[end])

    def _fleet_and_steps(self):
        angles = np.arange(self.count) * 2 * np.pi / self.count
        ring = np.column_stack([np.cos(angles), np.sin(angles)]) * self.spacing * (self.count > 1)
        is_at_limit = self.twist in ("at the floor", "at the ceiling", "over the ceiling")
        fleet = {"count": self.count, "spacing": self.spacing}
        fleet["shape"] = self._pick(
            "grid", "circle", "triangle", "line" if self.count < 4 else "grid"
        )
        if is_at_limit or self.twist == "goal just clear" or self._chance(0.2):
            fleet = {"offsets": np.column_stack([ring, 0 * angles]).tolist()}
        elif self.twist == "crowded":
            fleet["spacing"] = 0.9
        elif self.twist == "none" and self.takes_off and self.count <= 4 and self._chance(0.15):
            fleet["spacing"], self.altitudes[0] = 1.2, self.limits["min_altitude"] + 1
            self.altitudes[1] = self.limits["min_altitude"] + 2 + self.radius * 1.5
            self.features.append("take-off in layers")
        if self.twist == "crowded" and "offsets" in fleet:
            fleet["offsets"][0] = np.add(fleet["offsets"][1], (0.9, 0, 0)).tolist()
        altitude = 0 if self.takes_off else self._altitude(0, ring)
        is_exact = (self.takes_off or is_at_limit) and self.scene.doubt
        fleet["at"] = self._position(self.start, altitude, is_exact=is_exact)
        self.goal[2] = self.scene.ground(self.goal[:2]) + (altitude := self._altitude(1, ring))
        to = self._position(self.goal, altitude, is_exact=is_at_limit and self.scene.doubt)
        return fleet, self._steps(to, is_at_limit)

    def _document(self):
        fleet, steps = self._fleet_and_steps()
        document = {
            "world": {key: value for key, value in self.site.world.items() if value},
            "limits": self.limits,
            "fleet": fleet,
            "steps": steps,
            "planner": self.planner,
            "seed": self.seed,
        }
        if self.is_sensed:
            self.features.append("sensing")
            document["sensing"] = self._pick({}, {"range": 30, "noise": 0.03, "dropout": 0.05})
        return document

    def _steps(self, to, is_at_limit):
        fly, is_level = {"to": to}, not self.scene.doubt
        if self.count > 1:
            fly |= self._pick(
                {}, {}, {"keep_shape": False}, {"face_heading": is_level or not is_at_limit}
            )
        if self.map == "no obstacles" and self.twist == "none" and self._chance(0.5):
            fly = {"to": to, "keep_shape": not {"moving", "keep-in fence"} & {*self.features}}
        if not self.is_sensed and self.twist == "none" and self._chance(0.1):
            fly[self._pick("seconds", "until")] = 90
        steps = [{"takeoff": {"height": self.altitudes[0]}}] * self.takes_off + [{"fly": fly}]
        if self.twist == "goal just clear":  # There is no room there to turn or to change shape.
            fly.pop("face_heading", None)
            return [*steps, {"land": {}}]
        is_flat = True
        if self._chance(0.3):
            shape = self._pick("circle", "grid", "triangle", "sphere", "cube")
            is_flat = shape not in ("sphere", "cube") and self._chance(0.5)
            plane = {"plane": "horizontal"} if is_flat else {}
            if is_at_limit:
                plane["at"] = self._position(self.goal, self.altitudes[1])
            steps.append({"form": {"shape": shape, "spacing": self.spacing, **plane}})
        if (is_level or self.count == 1 or not is_at_limit) and self._chance(0.2):
            steps.append({"spin": {"degrees": self._pick(-45, 90, 200)}})
        if self._chance(0.2):
            steps.append({"hold": {"seconds": 1.5}})
        if self._chance(0.15):
            steps.append({"light": {"color": "gold"}})
        if (self.takes_off or is_flat) and self._chance(0.4):
            pads = ["any", *["own"] * self.takes_off, *["here"] * is_flat]
            steps.append({"land": self._pick({}, *({"pads": each} for each in pads))})
            if self.takes_off and steps[-1]["land"].get("pads") != "here" and self._chance(0.25):
                steps.append(steps[0])
        return steps

    @property
    def is_fenced(self):
        return self.map == "plan fence" or "keep-in fence" in self.features

    def formats(self):
        """Two that can hold this mission."""
        names = ["csv", "npz", "crazyswarm"]
        if self.scene.plane is not None:
            names += ["kml", "geojson"]
            names += ["plan", "wpl"] * 2 * (self.count == 1 and "moving" not in self.features)
        return sorted({str(name) for name in self.rng.choice(names, 2, replace=False)})


def _track(times, points, repeat):
    def at(now):
        if repeat:
            now = np.where(now > times[0], times[0] + (now - times[0]) % np.ptp(times), now)
        return np.column_stack([np.interp(now, times, axis) for axis in points.T])

    return at
