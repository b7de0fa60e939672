"""An episode as pixels: the lattice from above with north up, and below that from the south."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from skeinway.core.arrays import Ints
from skeinway.world.lattice import Lattice

RENDERING: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 10}

DRONE, GOAL, TRAIL = (214, 69, 40), (30, 150, 90), (40, 100, 200)
FREE, BLOCKED_ELSEWHERE, BLOCKED = (247, 247, 244), (204, 208, 214), (70, 76, 88)
"""A cell of the drone's own layer is blocked, or only some cell in line with it is, or none."""

_LONGEST_SIDE = 400
_SHADES = np.array([FREE, BLOCKED_ELSEWHERE, BLOCKED], np.uint8)


class Picture:
    def __init__(self, lattice: Lattice) -> None:
        self._blocked = ~lattice.free_table()
        # Pixels a cell. It is even because video encoders need even sizes.
        self._scale = 2 * max(1, _LONGEST_SIDE // (2 * max(lattice.shape)))

    def of(self, cells: Ints, goal: Ints) -> NDArray[np.uint8]:
        """(height, width, 3), for the cells flown so far, (n, 3), with the drone in the last."""
        above, side = self._panel(cells, goal, along=2), self._panel(cells, goal, along=1)
        return np.vstack([above, np.zeros((2, *above.shape[1:]), np.uint8), side])

    def _panel(self, cells: Ints, goal: Ints, along: int) -> NDArray[np.uint8]:
        """The view along an axis, with x to the right."""
        layer = self._blocked.take(cells[-1, along], axis=along)
        shades = _SHADES[(self._blocked.any(along).astype(int) + layer).T[::-1]]
        image = Image.fromarray(shades.repeat(self._scale, 0).repeat(self._scale, 1))
        flat = np.delete(np.vstack([cells, goal]), along, axis=1)
        pixels = [(x, image.height - y) for x, y in ((flat + 0.5) * self._scale).tolist()]
        draw = ImageDraw.Draw(image)
        draw.line(pixels[:-1], TRAIL, width=2)
        for (x, y), colour, share in ((pixels[-1], GOAL, 0.6), (pixels[-2], DRONE, 0.4)):
            radius = max(share * self._scale, 2)
            draw.ellipse((x - radius, y - radius, x + radius, y + radius), colour)
        return np.asarray(image)
