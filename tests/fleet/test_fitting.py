import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skeinway import Flight
from skeinway.core.curves import derivative_controls
from skeinway.core.motion import TICK, Pace
from skeinway.trajectory.cubic_fit import Envelope, fit
from skeinway.trajectory.time_parameterisation import time_parameterise

PACE = Pace(8.0, 2.0, 4.0)


def spline(track, times):
    """The uniform quadratic B-spline, by its basis functions."""
    index = np.minimum(times / TICK, len(track) - 2 - 1e-9)
    k, u = index.astype(int), (index % 1)[:, None]
    return (1 - u) ** 2 / 2 * track[k] + (0.5 + u - u**2) * track[k + 1] + u**2 / 2 * track[k + 2]


@given(st.integers(0, 10**6), st.sampled_from([0.001, 0.02, 0.5]))
def test_a_fit_keeps_to_its_envelope_and_is_continuous_in_velocity(seed, tolerance):
    points = np.random.default_rng(seed).uniform(0, 30, (4, 3))
    track = time_parameterise(points, PACE.share(0.99, 0.97))
    lower, upper = points.min(axis=0), points.max(axis=0)
    curve = fit(track, Envelope(tolerance, PACE, tuple(lower), tuple(upper)))
    flight, times = Flight.from_curves([curve]), np.linspace(0, curve.knots[-1], 3000)
    positions, velocities = flight.positions(times)[:, 0], flight.velocities(times)[:, 0]
    assert np.linalg.norm(positions - spline(track, times), axis=1).max() <= tolerance + 1e-7
    assert np.clip(positions, lower, upper) == pytest.approx(positions, abs=1e-9)
    assert np.hypot(*velocities.T[:2]).max() <= PACE.speed + 1e-9
    assert np.abs(velocities[:, 2]).max() <= PACE.climb + 1e-9
    durations = np.diff(curve.knots)
    slopes = derivative_controls(curve.controls, durations)
    assert np.linalg.norm(derivative_controls(slopes, durations), axis=2).max() <= 4 + 1e-6
    assert slopes[1:, 0] == pytest.approx(slopes[:-1, -1], abs=1e-9)
    assert len(durations) < len(track) / 3
