"""The formation paper's enhanced potential field, one function an equation.

Lengths are in the paper's metres. With rho = xi = 0 the gains are constant and the forces are the
classical ones.
"""

import math
from typing import NamedTuple

from skeinway.core.jit import kernel
from skeinway.core.vectors import ZERO, Vec, norm, scale


class Gains(NamedTuple):
    """The field's constants. The defaults are the published ones, but for `tau`."""

    attraction: float = 2.0
    """k_atto."""
    repulsion: float = 20.0
    """k_repo."""
    reach: float = 5.0
    """d_o, the range of repulsion. The paper also uses it as the clearance; here it is not."""
    base_step: float = 0.8
    """l_0."""
    mu: float = 28.0
    eta: float = 3.0
    xi: float = 1.5
    rho: float = 4.5
    tau: float = 1e-6
    """Ours: the paper says only that it is small."""


@kernel
def attractive_gain(gains: Gains, to_target: float) -> float:
    """k_att = k_atto (1 + rho d_g / (d_g + eta)), for a target at the distance d_g."""
    return gains.attraction * (1.0 + gains.rho * to_target / (to_target + gains.eta))


@kernel
def attraction(gains: Gains, to_target: Vec) -> Vec:
    """F_att = -k_att d_g grad d_g, given the vector from the drone to its target."""
    return scale(to_target, attractive_gain(gains, norm(to_target)))


@kernel
def repulsive_gain(gains: Gains, gap: float, reach: float) -> float:
    """k_rep = k_repo (d_o / (d + tau))^xi, at the distance d with the range d_o."""
    ratio = reach / (gap + gains.tau)
    # A root is several times quicker than a power, and serves for the published exponent.
    return gains.repulsion * (
        ratio * math.sqrt(ratio) if gains.xi == 1.5 else math.pow(ratio, gains.xi)
    )


@kernel
def repulsion(gains: Gains, away: Vec, reach: float) -> Vec:
    """F_rep = k_rep (1/d - 1/d_o) grad d / d^2 within the range d_o, and zero beyond it.

    `away` runs from the nearest point of an obstacle to the drone. The paper measures to a
    cylinder's base centre and ignores it above its top; this is the true distance. The paper gives
    no force between drones, so they use this one too, with a shorter range.
    """
    gap = norm(away)
    if not 0.0 < gap < reach:
        return ZERO
    return scale(away, repulsive_gain(gains, gap, reach) * (reach - gap) / (reach * gap**4))


@kernel
def adaptive_step(gains: Gains, to_target: float, nearest_obstacle: float) -> float:
    """l_u = l_0 d_g / (d_g + mu d_min).

    Against the paper's prose it shrinks in the open. That is right for what its update makes of
    it: a displacement from the slot.
    """
    if to_target == 0.0:
        return 0.0
    return gains.base_step * to_target / (to_target + gains.mu * nearest_obstacle)
