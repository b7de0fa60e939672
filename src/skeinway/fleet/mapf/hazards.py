"""Whether a drone's track meets a moving obstacle."""

from skeinway.core.bezier import bow
from skeinway.core.jit import rare_kernel
from skeinway.core.motion import TICK
from skeinway.core.spatial.bvh import END, START, next_during
from skeinway.core.vectors import Vec, highest, lerp, lowest, sub
from skeinway.trajectory.velocity_tuning import Hazards
from skeinway.world.dynamic.arrays import body_at, curve_from
from skeinway.world.geometry.distance import piece_is_clear


@rare_kernel
def may_be_hit(hazards: Hazards, lower: Vec, upper: Vec, begin: float, end: float) -> bool:
    """Whether the index has any body near a box between two times."""
    return next_during(hazards.movers.tree, START, lower, upper, (begin, end), hazards.reach) != END


@rare_kernel
def is_hit(hazards: Hazards, a: Vec, b: Vec, time: float) -> bool:
    """Whether a drone that goes from `a` to `b` in the tick from `time` is too near a body."""
    movers, span, lower, upper = hazards.movers, (time, time + TICK), lowest(a, b), highest(a, b)
    leaf = next_during(movers.tree, START, lower, upper, span, hazards.reach)
    while leaf != END:
        body, until = body_at(movers, leaf), time
        while until < span[1]:
            here = lerp(a, b, (until - time) / TICK)
            path, until = curve_from(movers, body, until, span[1])
            there, keep = lerp(a, b, (until - time) / TICK), hazards.keep[body] + bow(path)
            for piece in range(movers.pieces[body, 0], movers.pieces[body, 1]):
                if not piece_is_clear(
                    movers.shapes, piece, sub(here, path[0]), sub(there, path[3]), keep
                ):
                    return True
        leaf = next_during(movers.tree, leaf, lower, upper, span, hazards.reach)
    return False
