"""The bottleneck bound and the matching for least time, against dense references."""

import tracemalloc
from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial.distance import cdist

from skeinway.core.errors import InputError
from skeinway.core.motion import TICK, Pace
from skeinway.fleet.assignment.bottleneck import bottleneck_bound
from skeinway.fleet.assignment.conflict_swaps import remove_conflicts
from skeinway.fleet.assignment.least_time import FACTORS, match_for_time
from skeinway.fleet.assignment.matching import TOLERANCE, match, match_within
from skeinway.fleet.assignment.reach import UNLIMITED, Reach, least_seconds
from skeinway.trajectory.synchronised import least_ticks
from tests.fleet.test_matching import clouds

PACE = Pace(8.0, 2.0, 4.0, acceleration_z=1.5, ascent=3.0)


def all_times(starts, goals):
    moves = goals[None] - starts[:, None]
    return least_seconds(moves.reshape(-1, 3), PACE).reshape(len(starts), -1)


def naive_bound(times):
    values = np.unique(times)
    low, high = 0, len(values) - 1
    while low < high:
        middle = (low + high) // 2
        is_enough = (maximum_bipartite_matching(csr_array(times <= values[middle])) >= 0).all()
        low, high = (low, middle) if is_enough else (middle + 1, high)
    return values[low]


def naive_conflicts(starts, goals, separation):
    first, second = np.triu_indices(len(starts), 1)
    before = starts[first] - starts[second]
    change = goals[first] - goals[second] - before
    shares = -(before * change).sum(axis=1) / np.maximum((change**2).sum(axis=1), 1e-12)
    gaps = np.linalg.norm(before + shares.clip(0, 1)[:, None] * change, axis=1)
    return int((gaps < separation).sum())


def test_each_limit_binds_only_its_own_direction():
    moves = np.array([[96.0, 0, 0], [0, 1, 0], [0, 0, 30], [0, 0, -30], [96, 0, 30], [0, 0, 0]])
    assert least_seconds(moves, PACE) == pytest.approx([14, 1, 12, 15 + 2 / 1.5, 14, 0])


@pytest.mark.parametrize("seconds", [0.5, 3.0, 40.0])
def test_the_edge_of_a_reach_takes_just_its_time(seconds):
    radius, up, down, _ = Reach.within(seconds, PACE)
    moves = np.array([[radius, 0, 0], [0, 0, up], [0, 0, -down]])
    assert least_seconds(moves, PACE) == pytest.approx(seconds)


@pytest.mark.parametrize("count", [1, 2, 7, 60, 201])
@pytest.mark.parametrize("pair", list(clouds(2)))
def test_the_bound_is_exact(pair, count):
    starts, goals = clouds(count)[pair]
    expected = naive_bound(all_times(starts, goals))
    assert bottleneck_bound(starts, goals, PACE) == pytest.approx(expected, rel=1e-8, abs=1e-8)


@pytest.mark.parametrize("count", [2, 7, 201])
@pytest.mark.parametrize("pair", list(clouds(2)))
def test_the_sum_of_squares_is_nearly_least_among_the_moves_within_reach(pair, count):
    starts, goals = clouds(count)[pair]
    times = all_times(starts, goals)
    allowed = 1.01 * naive_bound(times) + 1e-3
    chosen = match_within(starts, goals, Reach.within(allowed, PACE))
    costs = cdist(starts - starts.mean(axis=0), goals - goals.mean(axis=0), "sqeuclidean")
    costs[times > allowed] = np.inf
    assert sorted(chosen) == list(range(count))
    least = costs[linear_sum_assignment(costs)].sum()
    assert costs[np.arange(count), chosen].sum() <= least * (1 + TOLERANCE) + 1e-9


@pytest.mark.parametrize("downwash", [1.0, 2.0])
@pytest.mark.parametrize("pair", list(clouds(2)))
def test_a_matching_for_time_is_near_the_bound_and_repeats(pair, downwash):
    starts, goals = clouds(150)[pair]
    chosen = match_for_time(starts, goals, PACE, 1.0, downwash)
    assert sorted(chosen) == list(range(150))
    ticks = least_ticks(goals[chosen] - starts, PACE)
    assert ticks <= FACTORS[-1] * least_ticks(goals[match(starts, goals)] - starts, PACE) + 1
    assert ticks * TICK <= FACTORS[-1] * (naive_bound(all_times(starts, goals)) + 8 / 4 + 1)
    assert np.array_equal(chosen, match_for_time(starts, goals, PACE, 1.0, downwash))


@pytest.mark.parametrize("jerk", [3.0, 12.0, np.inf])
@pytest.mark.parametrize("seed", range(8))
def test_no_order_of_a_few_slots_is_quicker_in_step(seed, jerk):
    pace = Pace(8.0, 2.0, 4.0, ascent=3.0, jerk=jerk)
    starts, goals = np.random.default_rng(seed).uniform(0, 1, (2, 5, 3)) * (40, 40, 12)
    least = min(least_ticks(np.array(order) - starts, pace) for order in permutations(goals))
    assert least_ticks(goals[match_for_time(starts, goals, pace, 1e-3)] - starts, pace) == least


@pytest.mark.parametrize("separation", [2.0, 3.9])
def test_swaps_remove_conflicts_and_count_those_that_remain(separation):
    starts, goals = clouds(64)["flat to leaning"]
    shuffled = np.random.default_rng(0).permutation(64)
    chosen, left = remove_conflicts(starts, goals, shuffled, UNLIMITED, separation)
    assert sorted(chosen) == list(range(64))
    assert left == naive_conflicts(starts, goals[chosen], separation)
    assert left < naive_conflicts(starts, goals[shuffled], separation) / 4


def test_memory_is_far_below_a_matrix_of_times():
    match_for_time(*clouds(300)["grid to sphere"], PACE, 1.0)
    starts, goals = clouds(3000)["grid to sphere"]
    tracemalloc.start()
    match_for_time(starts, goals, PACE, 1.0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * 1000


@pytest.mark.parametrize("goals", [np.zeros((4, 3)), np.full((3, 3), np.nan)])
def test_goals_that_cannot_be_matched_are_refused(goals):
    with pytest.raises(InputError):
        match_for_time(np.eye(3), goals, PACE, 1.0)
