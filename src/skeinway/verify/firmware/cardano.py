"""How Skybrush's firmware finds the time at which a piece reaches a height, and how far it errs.

libskybrush 4.2 solves the piece's polynomial by Cardano's formula in single precision. That loses
the root where the cubic term is tiny beside the others. Heights here are in millimetres, and a
*share* runs from 0 to 1 along a piece. Polynomials are (n, 4), from the constant term up.
"""

import numpy as np

from skeinway.core.arrays import Floats, Ints, Singles

LINE, QUADRATIC, CUBIC = 1, 2, 3

_DOUBLE_ROOT = 1e-8
"""The firmware takes a discriminant below this for zero."""
_ROUNDING = 4 * 2.0**-24
"""The relative error that the few operations behind one term of the formula may add up to."""


def stored_heights(heights: Floats, units_mm: Ints, degrees: Ints) -> Singles:
    """The heights of control points on board, (n, 4), for those in the file, in metres.

    The server cuts each towards zero, to a whole number of units. It stores a quadratic as a cubic.
    """
    per_metre = 1000 / units_mm
    # Rounding undoes the last digits that a change of frame has touched.
    counts = np.trunc(heights.round(9) * per_metre[:, None])
    if (raised := np.flatnonzero(degrees == QUADRATIC)).size:
        middles = (1.5 * heights[raised, 1] - 0.5 * heights[raised, 0]).round(9)
        twice = 2 * np.trunc(middles * per_metre[raised])[:, None]
        counts[raised, 1:3] = np.rint((counts[raised, ::3] + twice) / 3)
    stored: Singles = (counts * units_mm[:, None]).astype(np.float32)
    return stored


def polynomials(stored: Singles, degrees: Ints) -> Singles:
    """The firmware's polynomials. The order of its operations decides what rounding leaves."""
    z0, z1, z2, z3 = stored.T
    terms = [z0, (z1 - z0) * 3, (z0 / 2 - z1 + z2 / 2) * 6, (z1 / 2 - z0 / 6 - z2 / 2 + z3 / 6) * 6]
    found = np.stack(terms, axis=1)
    straight = (degrees == LINE) | (stored == stored[:, :1]).all(axis=1)
    found[straight, 1], found[straight, 2:] = (z3 - z0)[straight], 0.0
    return found


def end_heights(polynomials: Singles) -> Singles:
    """The values at share 1, summed as the firmware sums them."""
    constant, linear, square, cube = polynomials.T
    ends: Singles = cube + square + linear + constant
    return ends


@np.errstate(all="ignore")
def found_shares(polynomials: Singles, heights: Singles) -> Floats:
    """The share at which the firmware finds each piece at a height, (n,). NaN for none."""
    d, c, b, a = polynomials.T
    roots = np.full((len(a), 3), np.nan, np.float32)
    cubic, quadratic = a != 0, (a == 0) & (b != 0)
    roots[:, 0] = (heights - d) / c
    roots[quadratic, :2] = _quadratic_roots(*(each[quadratic] for each in (b, c, d - heights)))
    roots[cubic] = _cubic_roots(*(each[cubic] for each in (a, b, c, d - heights)))
    shares = np.fmin.reduce(np.where((roots >= 0) & (roots <= 1), roots, np.nan), axis=1)
    # It does not solve a piece that only ever moves away from the height.
    away = np.sign(d - heights)
    turns_within = (away * a > 0) & (away * b <= 0) & (away * b >= -3 * away * a)
    middle_slope = np.where(turns_within, c - b * b / (3 * a), c)
    slopes = np.stack([c, middle_slope, 3 * a + 2 * b + c])
    shares[(away * slopes >= 0).all(axis=0)] = np.nan
    shares[end_heights(polynomials) == heights] = 1.0
    shares[d == heights] = 0.0
    return np.asarray(shares, np.float64)


def _quadratic_roots(a: Singles, b: Singles, c: Singles) -> Singles:
    root = np.sqrt(b * b - 4 * a * c)
    return np.stack([(-b - root) / (2 * a), (-b + root) / (2 * a)], axis=1)


def _cubic_roots(a: Singles, b: Singles, c: Singles, d: Singles) -> Singles:
    """The real roots of a t^3 + b t^2 + c t + d, (n, 3), padded with NaN."""
    p = (3 * a * c - b * b) / (3 * a * a)
    q = (2 * b * b * b - 9 * a * b * c + 27 * a * a * d) / (27 * a * a * a)
    discriminant = q * q / 4 + p * p * p / 27
    root, none = np.sqrt(np.abs(discriminant)), np.full_like(a, np.nan)
    single = [np.cbrt(-q / 2 + root) + np.cbrt(-q / 2 - root), none, none]
    double = [2 * np.cbrt(-q / 2), -np.cbrt(-q / 2), none]
    u = (-q / 2 + 1j * root) ** np.float32(1 / 3)
    across = np.sqrt(np.float32(3)) * u.imag
    triple = [2 * u.real, -u.real - across, -u.real + across]
    is_double = np.abs(discriminant) < _DOUBLE_ROOT
    roots = np.where(is_double, double, np.where(discriminant > 0, single, triple))
    shifted: Singles = (roots - b / (3 * a)).T
    return shifted


@np.errstate(all="ignore")
def solver_errors(polynomials: Singles) -> Floats:
    """An estimate from above, in millimetres, of how far from a height its root may be found.

    It does not depend on how a processor rounds, as `found_shares` does where this is large.
    """
    _, c, b, a = polynomials.astype(np.float64).T
    steepest = np.abs(c) + 2 * np.abs(b) + 3 * np.abs(a)
    quadratic = np.where(b == 0, 0.0, _ROUNDING * steepest**2 / np.abs(b))
    # The cubic becomes y^3 + p y + q, in y = share + shift.
    shift = b / (3 * a)
    p = c / a - 3 * shift**2
    reach = np.abs(shift) + 1
    in_terms = _ROUNDING * np.abs(a) * (8 * reach**3 + 2 * np.abs(p) * reach)
    in_roots = _ROUNDING * 2 * (reach + np.sqrt(np.abs(p)))
    # With one real root, y = u - p / (3 u), and the cube of the second term is a small difference.
    u = np.cbrt(reach**3 + np.abs(p) * reach + np.abs(p / 3) ** 1.5)
    in_difference = np.minimum(np.cbrt(_ROUNDING) * u, 3 * _ROUNDING * u**5 / p**2)
    near_double = np.abs(a) * np.minimum(5e-4, 2 * _DOUBLE_ROOT / np.abs(p / 3) ** 1.5)
    cubic = in_terms + near_double + steepest * (in_roots + in_difference)
    return np.where(a == 0, quadratic, cubic)
