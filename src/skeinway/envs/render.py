"""An episode as pixels: the lattice from above with north up, and below that from the south."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from skeinway.core.arrays import Ints
from skeinway.core.errors import InputError
from skeinway.world.lattice import Lattice

RENDERING: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 10}

DRONE, GOAL, TRAIL = (214, 69, 40), (30, 150, 90), (40, 100, 200)
FREE, BLOCKED_ELSEWHERE, BLOCKED = (247, 247, 244), (204, 208, 214), (70, 76, 88)
"""A cell of the drone's own layer is blocked, or only some cell in line with it is, or none."""

_LONGEST_SIDE = 400
_SHADES = np.array([FREE, BLOCKED_ELSEWHERE, BLOCKED], np.uint8)


class Renderer:
    def __init__(self, lattice: Lattice) -> None:
        self._blocked = ~lattice.free_table()
        # Pixels a cell. It is even because video encoders need even sizes.
        self._scale = 2 * max(1, _LONGEST_SIDE // (2 * max(lattice.shape)))

    def of(self, cells: Ints, goal: Ints) -> NDArray[np.uint8]:
        """(height, width, 3), for the cells flown so far, (n, 3), with the drone in the last."""
        return self.of_several(cells[None], goal[None])

    def of_several(self, trails: Ints, goals: Ints) -> NDArray[np.uint8]:
        """Likewise for (drone, n, 3) and (drone, 3). The first drone's layer is the dark one."""
        above, side = self._panel(trails, goals, along=2), self._panel(trails, goals, along=1)
        return np.vstack([above, np.zeros((2, *above.shape[1:]), np.uint8), side])

    def _panel(self, trails: Ints, goals: Ints, along: int) -> NDArray[np.uint8]:
        """The view along an axis, with x to the right."""
        layer = self._blocked.take(trails[0, -1, along], axis=along)
        shades = _SHADES[(self._blocked.any(along).astype(int) + layer).T[::-1]]
        image = Image.fromarray(shades.repeat(self._scale, 0).repeat(self._scale, 1))

        def pixels(cells: Ints) -> list[tuple[float, float]]:
            flat = np.delete(cells, along, axis=1)
            return [(x, image.height - y) for x, y in ((flat + 0.5) * self._scale).tolist()]

        draw = ImageDraw.Draw(image)
        for cells in trails:
            draw.line(pixels(cells), TRAIL, width=2)
        for cells, colour, share in ((goals, GOAL, 0.6), (trails[:, -1], DRONE, 0.4)):
            radius = max(share * self._scale, 2)
            for x, y in pixels(cells):
                draw.ellipse((x - radius, y - radius, x + radius, y + radius), colour)
        return np.asarray(image)


def valid_render_mode(mode: str | None) -> str | None:
    if mode not in (None, "rgb_array"):
        raise InputError(f"There is no render mode '{mode}'. Use 'rgb_array'.")
    return mode
