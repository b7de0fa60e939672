"""Pieces of degree 7: as cubics for the check, and fitted to many cubics to save memory."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyder, polyroots, polyval, polyvander

from skeinway.core.arrays import Floats, Ints
from skeinway.core.curves import Curve, derivative_controls, hermite_curve
from skeinway.core.flights.flight import Flight
from skeinway.core.limits import Limits
from skeinway.core.motion import TICK, Pace
from skeinway.formats.flights.samples import STILL
from skeinway.world.ground.terrain import FLAT, Terrain

TERMS = 8
ACCELERATION_ERROR = 1e-4
"""In m/s^2: how far the cubics that stand for a piece may differ from it."""

_SHARES = np.linspace(0.0, 1.0, 65)
_FROM_BEZIER = np.array([[1, 0, 0, 0], [-3, 3, 0, 0], [3, -6, 3, 0], [-1, 3, -3, 1]], np.float64)
_HEADROOM = 0.9995, 0.998
"""The shares of the speeds and of the acceleration that samples may reach: peaks lie between."""
_JERK_SAMPLES = 32
"""In a tick."""
_UNFLYABLE = 1e6
"""Added to the error of a piece that breaks a limit, so that it is the last resort."""


class Polynomials(NamedTuple):
    durations: Floats
    """(piece,)."""
    terms: Floats
    """(piece, TERMS, 3): coefficients from the constant up, in the share of the piece flown."""


def _powers(shares: Floats, order: int) -> Floats:
    """The matrix, (share, TERMS), that takes terms to a derivative by the share."""
    return polyvander(shares, TERMS - 1 - order) @ polyder(np.eye(TERMS), order)


@cache
def _sampler(order: int) -> Floats:
    return _powers(_SHARES, order)


def cubics_needed(pieces: Polynomials) -> Floats:
    """Into how many equal cubics each piece must be cut.

    A cubic that matches position and velocity at the ends of h seconds errs in acceleration by at
    most h^2 / 12 times the greatest fourth derivative. Bernstein coefficients bound that.
    """
    snaps = np.linalg.solve(_FROM_BEZIER, polyder(pieces.terms, 4, axis=1))
    greatest = np.linalg.norm(snaps, axis=2).max(axis=1)
    counts: Floats = np.ceil(np.sqrt(greatest / (12 * ACCELERATION_ERROR)) / pieces.durations)
    return np.maximum(counts, 1.0)


def as_cubics(pieces: Polynomials, counts: Ints) -> Curve:
    """The curve from time 0, with each piece cut into some equal cubics."""
    ends = np.cumsum(pieces.durations)
    knots, controls = [np.zeros(1)], []
    for duration, terms, count, end in zip(*pieces, counts, ends, strict=True):
        shares = np.linspace(0.0, 1.0, count + 1)
        part = hermite_curve(shares, _powers(shares, 0) @ terms, _powers(shares, 1) @ terms)
        knots.append(end - duration * (1.0 - shares[1:]))
        controls.append(part.controls)
    return Curve(np.concatenate(knots), np.concatenate(controls))


def fitted(
    curve: Curve, most: int, limits: Limits, terrain: Terrain = FLAT
) -> tuple[Polynomials, float]:
    """At most `most` pieces that follow a curve, and about how far they stray, in metres.

    The knot whose removal costs the least goes first. Position and velocity stay as they were at
    the knots that remain.
    """
    fit = _PolynomialFitter(curve, limits, terrain)
    kept = list(range(len(curve.knots)))
    if len(kept) > most + 1:
        costs = [math.inf, *(fit.cost(knot - 1, knot + 1) for knot in kept[1:-1]), math.inf]
        while len(kept) > most + 1:
            at = costs.index(min(costs))
            del kept[at], costs[at]
            for beside in (at - 1, at):
                if 0 < beside < len(kept) - 1:
                    costs[beside] = fit.cost(kept[beside - 1], kept[beside + 1])
    terms, errors = zip(*map(fit.piece, kept, kept[1:]), strict=True)
    return Polynomials(np.diff(curve.knots[kept]), np.array(terms)), max(errors)


@cache
def _bumps() -> tuple[Floats, Floats]:
    """The terms, (TERMS, 4), that leave both ends' position and velocity alone, and their fit."""
    terms = np.column_stack([np.roll([0, 0, 1, -2, 1, 0, 0, 0], power) for power in range(4)])
    return terms, np.linalg.pinv(_sampler(0) @ terms)


def _turning_points(terms: Floats) -> Floats:
    """Where a piece stops rising or sinking, (n, 3). A dip from a pad can fit between samples."""
    shares = polyroots(terms[1:, 2] * np.arange(1, TERMS)).real.clip(0.0, 1.0)
    return np.transpose(polyval(shares, terms))


class _PolynomialFitter:
    def __init__(self, curve: Curve, limits: Limits, terrain: Terrain) -> None:
        self._curve, self._limits, self._terrain = curve, limits, terrain
        self._pace = Pace.of(limits).isotropic().share(*_HEADROOM)
        self._flight = Flight.from_curves([curve])
        self._velocities = derivative_controls(curve.controls, np.diff(curve.knots))

    def piece(self, first: int, last: int) -> tuple[Floats, float]:
        """The terms of one piece between two knots, and its error."""
        knots, controls = self._curve
        duration, start = knots[last] - knots[first], controls[first, 0]
        end = controls[last - 1, 3] - start
        leaving = duration / 3 * self._velocities[first, 0]
        arriving = end - duration / 3 * self._velocities[last - 1, -1]
        terms, error = np.zeros((TERMS, 3)), 0.0
        terms[:4] = _FROM_BEZIER @ np.array([np.zeros(3), leaving, arriving, end])
        if last > first + 1:
            wanted = self._flight.sample(0, knots[first] + duration * _SHARES) - start
            bumps, solver = _bumps()
            terms += bumps @ (solver @ (wanted - _sampler(0) @ terms))
            at_knots = _powers((knots[first:last] - knots[first]) / duration, 0) @ terms
            misses = [_sampler(0) @ terms - wanted, at_knots + start - controls[first:last, 0]]
            error = float(np.linalg.norm(np.concatenate(misses), axis=1).max())
        terms[0] = start
        return terms, error

    def _keeps_jerk(self, terms: Floats, first: int, last: int) -> bool:
        """Whether a piece does, within itself and against the curve on either side of it."""
        begin, end = self._curve.knots[[first, last]]
        times = np.arange(begin - TICK, end + TICK, TICK / _JERK_SAMPLES) + TICK / _JERK_SAMPLES / 2
        before, after = (self._flight.sample(0, times + side, order=1) for side in (-1e-5, 1e-5))
        pushes, inside = (after - before) / 2e-5, (begin < times) & (times < end)
        pushes[inside] = _powers((times[inside] - begin) / (end - begin), 2) @ terms
        pushes[inside] /= (end - begin) ** 2
        changes = np.linalg.norm(pushes[_JERK_SAMPLES:] - pushes[:-_JERK_SAMPLES], axis=1)
        return bool(changes.max() <= self._pace.jerk * TICK)

    def cost(self, first: int, last: int) -> float:
        terms, error = self.piece(first, last)
        duration = self._curve.knots[last] - self._curve.knots[first]
        points, velocities, pushes = (_sampler(n) @ terms / duration**n for n in range(3))
        floor = self._limits.min_altitude if np.ptp(points[:, :2], axis=0).max() > STILL else 0.0
        altitudes = self._terrain.altitudes(np.vstack([points, _turning_points(terms)]))
        flyable = (
            np.hypot(velocities[:, 0], velocities[:, 1]).max() <= self._pace.speed
            and np.abs(velocities[:, 2]).max() <= self._pace.climb
            and np.linalg.norm(pushes, axis=1).max() <= self._pace.acceleration
            and (self._limits.jerk is None or self._keeps_jerk(terms, first, last))
            and floor - 1e-9 <= altitudes.min()
            and altitudes.max() <= self._limits.ceiling + 1e-9
        )
        return error if flyable else error + _UNFLYABLE
