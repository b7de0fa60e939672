"""Widening the tight ends of a change of shape, so that its straight lines have room.

Matching by least squares keeps only the spacing divided by sqrt 2. A formation that is scaled up
about a point loses no separation on the way, and neither does one that is scaled down to its slots.
"""

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.limits import Limits
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.planning.script.segments import FormationState

_TIGHT, _WIDE = 1.3, 1.48
"""Spacings, as multiples of the separation."""


def is_tight(state: FormationState, limits: Limits) -> bool:
    return closest_pair(limits.squashed(state.offsets))[0] < _TIGHT * limits.separation


def dilate(state: FormationState, limits: Limits, top: float) -> FormationState:
    """A formation, scaled up if it is tight: from its underside, if it then stays below `top`."""
    spacing = closest_pair(limits.squashed(state.offsets))[0] / limits.separation
    if not is_tight(state, limits):
        return state
    lower, upper, gain = state.offsets.min(axis=0), state.offsets.max(axis=0), _WIDE / spacing - 1
    anchor: Floats = (lower + upper) / 2
    excess = state.at[2] + upper[2] + gain * (upper[2] - lower[2]) - top
    anchor[2] = min(lower[2] + max(excess, 0.0) / gain, upper[2])
    return state._replace(offsets=state.offsets + gain * np.subtract(state.offsets, anchor))
