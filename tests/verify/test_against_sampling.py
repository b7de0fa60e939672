"""The check against a naive reference that samples densely and looks at every pair."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from skeinway.core.curves import Curve
from skeinway.core.limits import Limits
from skeinway.verify.check import check
from skeinway.world.obstacles import Box, Cylinder
from skeinway.world.world import World
from tests.verify.flights import fleet, random_fleet

seeds = st.integers(0, 2**32)
STEP = 0.002


def sample_times(flight, step=STEP):
    return np.append(np.arange(0, flight.duration, step), flight.duration)


def pair_distances(positions, limits):
    """(time, pair), infinite where the pad rule frees a pair; and the pairs."""
    a, b = np.triu_indices(positions.shape[1], 1)
    offsets = positions[:, a] - positions[:, b]
    low = np.minimum(positions[:, a, 2], positions[:, b, 2]) < limits.min_altitude
    free = low & (np.linalg.norm(offsets[..., :2], axis=2) >= limits.pad_separation)
    pairs = list(zip(a.tolist(), b.tolist(), strict=True))
    return np.where(free, np.inf, np.linalg.norm(offsets, axis=2)), pairs


def obstacle_distances(positions, obstacle):
    if isinstance(obstacle, Box):
        nearest = np.clip(positions, obstacle.lower, obstacle.upper)
        return np.linalg.norm(positions - nearest, axis=2)
    offsets = positions - obstacle.base
    sideways = np.maximum(np.linalg.norm(offsets[..., :2], axis=2) - obstacle.radius, 0)
    return np.hypot(sideways, offsets[..., 2] - np.clip(offsets[..., 2], 0, obstacle.height))


def random_obstacles(rng):
    corners = rng.uniform((-25, -25, 0), (25, 25, 10), (4, 3))
    boxes = [Box(corner, corner + rng.uniform(0, 4, 3)) for corner in corners[:2]]
    return boxes + [Cylinder(base, *rng.uniform(0.2, 4, 2)) for base in corners[2:]]


def assert_episodes_match(verdict, kind, times, subjects, excess):
    """Samples that break a limit lie in episodes, and episodes hold no lasting safe stretch."""
    for subject, over in zip(subjects, excess.T, strict=True):
        covered = np.zeros(len(times), bool)
        for each in verdict.violations:
            if (each.kind, each.drones) == (kind, subject):
                inside = (each.start_s - 2e-3 <= times) & (times <= each.end_s + 2e-3)
                covered |= inside
                marks = [each.start_s, *times[inside & (over > 0)], each.end_s]
                assert np.diff(marks).max() < 0.11 + 2 * times[1]
        assert kind in verdict.truncated or covered[over > 1e-6].all()


@settings(max_examples=40)
@given(seeds)
def test_extremes_and_episodes_agree_with_dense_sampling(seed):
    rng = np.random.default_rng(seed)
    flight, obstacles = random_fleet(rng, rng.integers(2, 6)), random_obstacles(rng)
    limits = Limits(separation=6, speed=12, climb=5, ceiling=10, pad_separation=3)
    verdict = check(flight, World(obstacles, [[-11, -10, 0], [9, 12, 50]]), limits)

    times = sample_times(flight)
    positions, velocities = flight.positions(times), flight.velocities(times)
    separations, pairs = pair_distances(positions, limits)
    clearances = np.min([obstacle_distances(positions, each) for each in obstacles], axis=0)
    speeds, climbs = np.linalg.norm(velocities[..., :2], axis=2), np.abs(velocities[..., 2])
    outside = np.maximum((-11, -10) - positions[..., :2], positions[..., :2] - (9, 12)).max(axis=2)
    # The reference can miss an extreme by what changes in one step, but never exceeds it.
    for found, sampled in (
        (-(verdict.min_separation_m or np.inf), -separations.min()),
        (-verdict.min_clearance_m, -clearances.min()),
        (verdict.max_speed_m_s, speeds.max()),
        (verdict.max_climb_m_s, climbs.max()),
        (verdict.max_altitude_m, positions[..., 2].max()),
    ):
        assert sampled - 1e-4 <= found <= sampled + 60 * STEP

    drones = [(drone,) for drone in range(flight.drones)]
    assert_episodes_match(verdict, "separation", times, pairs, limits.separation - separations)
    for kind, excess in {
        "clearance": limits.clearance - clearances,
        "speed": speeds - limits.speed,
        "climb": climbs - limits.climb,
        "ceiling": positions[..., 2] - limits.ceiling,
        "ground": -positions[..., 2],
        "bounds": outside,
    }.items():
        assert_episodes_match(verdict, kind, times, drones, excess)


@settings(max_examples=40)
@given(seeds)
def test_a_limit_broken_by_a_hair_fails_and_one_kept_by_a_millimetre_passes(seed):
    rng = np.random.default_rng(seed)
    flight = random_fleet(rng, 3, lower=(-12, -12, 20), upper=(12, 12, 30))
    world = World(random_obstacles(rng))
    times = sample_times(flight, STEP / 4)
    positions, velocities = flight.positions(times), flight.velocities(times)
    bends = np.diff(flight.controls, 2, axis=1) * 6 / np.diff(flight.spans)[:, None] ** 2
    least = {
        "separation": pair_distances(positions, Limits())[0].min(),
        "clearance": min(obstacle_distances(positions, each).min() for each in world.obstacles),
    }
    most = {
        "speed": np.linalg.norm(velocities[..., :2], axis=2).max(),
        "climb": np.abs(velocities[..., 2]).max(),
        "acceleration": np.linalg.norm(bends, axis=2).max(),
        "ceiling": positions[..., 2].max(),
    }

    def broken(room):
        limits = {name: value - room for name, value in least.items()}
        limits |= {name: value + room for name, value in most.items()}
        return {each.kind for each in check(flight, world, Limits(**limits)).violations}

    assert broken(-1e-6) == {*least, *most}
    assert broken(1e-3) == set()


@settings(max_examples=10)
@given(seeds, st.sampled_from([0.0, 15.0]))
def test_no_close_pair_of_a_crowd_is_missed(seed, floor):
    rng = np.random.default_rng(seed)
    crowd = random_fleet(rng, 40, lower=(-3, -3, floor), upper=(3, 3, floor + 6))
    homes = rng.uniform((-25, -25, 0), (25, 25, 0), (crowd.drones, 3))
    curves = [crowd.curve(drone) for drone in range(crowd.drones)]
    flight = fleet(*(Curve(c.knots, c.controls + at) for c, at in zip(curves, homes, strict=True)))
    limits = Limits(pad_separation=2)
    verdict = check(flight, limits=limits)

    times = sample_times(flight, 0.01)
    separations, pairs = pair_distances(flight.positions(times), limits)
    assert "separation" not in verdict.truncated
    assert verdict.min_separation_m <= separations.min() + 1e-4
    assert_episodes_match(verdict, "separation", times, pairs, limits.separation - separations)
