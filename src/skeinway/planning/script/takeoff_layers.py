"""The layers in which a take-off from close pads ends."""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.mission.model import Mission
from skeinway.planning.script.formation_state import LEVEL
from skeinway.planning.script.margins import Margins
from skeinway.planning.script.vehicle_pace import layer_room, level_room
from skeinway.trajectory.layering import layers, least_stack, stack

_SLACK, _LEAST_SLACK = 1.02, 1.005


def layer_heights(
    mission: Mission,
    label: str,
    pads: Floats,
    height: float,
    margins: tuple[Margins, Margins],
    *,
    is_wide: bool,
) -> Floats:
    """(pad,): the height of each drone above the lowest layer, which is `height` metres up.

    `margins` are the least and the nominal. Layers that may be wide leave a vehicle its room, if
    the ceiling allows. Otherwise they keep no more than the margins.
    """
    limits, vehicle, flat = mission.limits, mission.vehicle, pads * LEVEL
    least, nominal = (limits.separation + 2 * each.total for each in margins)
    if closest_pair(flat)[0] >= least:
        return np.zeros(len(pads))
    if (lowest := limits.downwash * least_stack(flat, least)) > limits.ceiling:
        raise _too_high(label, f"over {lowest:.1f} m of layers")
    apart, tight = _SLACK * nominal, _LEAST_SLACK * least
    roomy = max(nominal, limits.separation + level_room(vehicle))
    # Each is the distance within a layer, and that between layers.
    spacings = [(roomy, apart + layer_room(vehicle, upward=False))] * is_wide
    level = pads[:, 2].max() + height
    top = math.inf if mission.world.bounds is None else mission.world.bounds[1, 2]
    top = np.minimum(pads[:, 2] + limits.ceiling, top) - margins[0].tracking
    for within, between in (*spacings, (nominal, apart), (tight, tight)):
        heights = limits.downwash * stack(flat, layers(flat, within), max(within, between))
        if (level + heights <= top).all():
            return heights
    if height <= limits.ceiling < height + heights.max():
        raise _too_high(label, f"layers up to {height + heights.max():.1f} m")
    return heights


def _too_high(label: str, needed: str) -> InputError:
    return InputError(
        f"In {label}, the pads are so close that the drones need {needed}, above the ceiling. "
        "Widen the spacing, lower the height, or raise 'ceiling'."
    )
