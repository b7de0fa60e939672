"""Seeded shows of 20 to 150 drones, on a site twice as broad, in every kind of shape.

Each drawing, image, mesh and formation is an L, so that the judge can tell which way it faces.
"""

from pathlib import Path

import matplotlib
import numpy as np
import trimesh
from PIL import Image, ImageDraw

from tests.campaign.missions import Case

_LETTER = [(0, 0), (40, 0), (40, 12), (12, 12), (12, 50), (0, 50)]
_COMPACT = "grid", "triangle", "sphere", "cube", "helix"
"""The shapes that fit the room with no `size`."""
_ALTITUDE = 32


class Show(Case):
    scale, reach = 2, 52
    twists = {"none": 16, "swept goal": 2, "blocked goal": 1}  # noqa: RUF012
    planners = {"search": 4, "auto": 3, "learned": 2, "astar": 1}  # noqa: RUF012

    def _count(self):
        return round(20 * 7.5 ** self.rng.random())

    def _radius(self):
        return 24

    def _limits(self):
        limits = super()._limits() | {"ceiling": 75, "speed": self._pick(8, 12), "climb": 4}
        widest = 28 / np.sqrt(self.count) / 1.5 / limits.get("downwash", 1)
        return limits | {"separation": min(limits["separation"], round(widest, 1))}

    def _heights(self):
        self.takes_off, places = self._chance(0.8), self.site.placed(self.ends)
        return np.column_stack([places, self.scene.ground(places) + _ALTITUDE])

    def _fleet_and_steps(self):
        here, there = (self._position(end, _ALTITUDE) for end in (self.start, self.goal))
        steps = []
        if self.takes_off:
            close = {"spacing": max(0.6 * self.limits["separation"], 1.2)}
            fleet = self._pick({}, {"shape": "triangle"}, close, {"facing": 30})
            fleet["at"] = self._position(self.start, 0, is_exact=self.scene.doubt)
            steps.append({"takeoff": {"height": self._pick(5, 10)}})
            if self._chance(0.4):
                steps.append({"form": self.shape() | {"at": here}})
        else:
            fleet = self.shape() | {"at": here, "spacing": self.spacing}
        fly = self._pick({}, {}, {"keep_shape": False}, {"face_heading": True})
        if self.map == "no obstacles" and not self.site.world["moving"] and self._chance(0.5):
            fly = {"keep_shape": True}
        steps.append({"fly": fly | {"to": there}})
        steps.append({"form": self.shape() | self._pick({}, {"at": there})})
        extras = [{"spin": {"degrees": self._pick(-45, 90)}}, {"hold": {"seconds": 1}}]
        extras += [{"light": {"color": "teal"}}, {"form": self.shape()}]
        steps += [step for step in extras if self._chance(0.25)]
        pads = self._pick(None, "here", *["any", "own"] * self.takes_off)
        if "a floor in the fence" in self.features:
            pads = None
        if pads == "here":
            steps.append({"form": {"shape": "grid", "plane": "horizontal"}})
        steps += [{"land": {"pads": pads}}] * bool(pads)
        for step in steps:
            self._dress(*step.items())
        return fleet | {"count": self.count} | self._paint(), steps

    def _paint(self):
        blend = {"colors": ["red", "#00ffcc"], "along": self._pick("x", "y", "z", "radius")}
        return self._pick({}, {}, {}, {"colors": ["gold", [0, 90, 255]]}, {"gradient": blend})

    def _dress(self, step):
        kind, keys = step
        if kind != "light":
            keys |= self._paint()
        keys |= self._pick({}, {}, {}, {"fade": 0.5}, {"name": "cue"})
        if kind in ("takeoff", "spin") and self._chance(0.15):
            keys["seconds"] = 30

    def shape(self, name=None):
        makers = {"text": self._text, "svg": self._svg, "image": self._image}
        makers |= {"mesh": self._mesh, "csv": self._csv}
        name = name or self._pick(*_COMPACT, "circle", "line", "V", *makers, *makers)
        keys = {"shape": name} | (makers[name]() if name in makers else {})
        if name == "helix" and self._chance(0.5):
            keys |= {"turns": 2, "size": [20, 20]}
        elif name not in _COMPACT or self._chance(0.3):
            keys["size"] = self._pick(24, 28, [28, 24])
        if "size" in keys and self._chance(0.4):
            keys["surplus"] = self._pick("dark", "layers")
        if name not in ("sphere", "cube") and self._chance(0.4):
            keys["plane"] = self._pick("horizontal", "vertical")
        return keys | self._pick({}, {"facing": "west"}, {"facing": self.rng.uniform(-180, 180)})

    def _file(self, *suffixes):
        return self.site.folder / f"L{self.rng.integers(10**6)}.{self._pick(*suffixes)}"

    def _text(self):
        serif = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSerif.ttf")
        return self._pick({"text": "L"}, {"text": "Hé\n27", "font": str(serif)})

    def _svg(self):
        file, corners = self._file("svg"), " ".join(f"{x},{50 - y}" for x, y in _LETTER)
        file.write_text(
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-5 -5 50 60">'
            f'<polygon points="{corners}" fill="red"/></svg>'
        )
        return {"file": file.name}

    def _image(self):
        file, image = (
            self._file("png", "jpg", "gif", "bmp", "webp", "tif"),
            Image.new("RGB", (99, 99)),
        )
        ImageDraw.Draw(image).polygon([(20 + x, 70 - y) for x, y in _LETTER], "orange")
        image.save(file)
        return {"file": file.name}

    def _mesh(self):
        file, keys = self._file("obj", "stl", "ply", "off", "glb"), {}
        boxes = [(0, 0, 0), (40, 12, 12)], [(0, 12, 0), (12, 50, 12)]
        mesh = trimesh.util.concatenate([trimesh.creation.box(bounds=box) for box in boxes])
        if self._chance(0.4):
            keys["up"] = self._pick("y", "z")
        if keys.get("up", "y" if file.suffix in (".obj", ".glb") else "z") == "z":
            mesh.vertices = mesh.vertices[:, [0, 2, 1]] * (1, -1, 1)
        mesh.export(file)
        return keys | {"file": file.name}

    def _csv(self):
        file = self._file("csv")
        points = [(x, z) for x in range(0, 41, 4) for z in range(0, 51, 4) if min(x, z) < 12]
        file.write_text("".join(f"Point,{x},0,{z + 20},0,255,0\n" for x, z in points))
        return {"file": file.name}

    def formats(self):
        """One, since it takes long to judge a fleet, or to refit a large one for Crazyswarm."""
        names = [name for name in super().formats() if name != "crazyswarm" or self.count < 40]
        return [self._pick(*names)]
