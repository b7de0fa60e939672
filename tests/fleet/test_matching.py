import tracemalloc

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist

from skeinway.core.errors import InputError
from skeinway.fleet.assignment.matching import TOLERANCE, match
from skeinway.fleet.assignment.price_bounds import bound_costs, build_patches, fit_planes
from skeinway.shapes.base import SizeLimits
from skeinway.shapes.flat_layouts import shape_offsets
from skeinway.shapes.parametric import SphereSpiral


def clouds(count):
    rng = np.random.default_rng(count)
    grid, line = shape_offsets("grid", count, 4.0), shape_offsets("line", count, 4.0)
    sphere = SphereSpiral().sample(count, SizeLimits(1.0)).points * 40
    scatter, other = rng.normal(0, 30, (2, count, 3))
    return {
        "grid to sphere": (grid, sphere),
        "flat to upright": (grid, grid[:, [0, 2, 1]]),
        "flat to leaning": (grid, grid @ [[1, 0, 0], [0, 0.01, 1], [0, 0, 0]]),
        "line to cloud": (line @ [[0.6, 0, 0.8], [0, 0, 0], [0, 0, 0]], scatter),
        "far apart": (scatter, other + np.array([3e5, 0, 0])),
        "unlike sizes": (scatter / 100, sphere),
        "crossed lines": (line, line[:, [1, 0, 2]]),
        "barely moved": (grid, rng.permutation(grid + rng.normal(0, 0.01, grid.shape))),
        "unmoved": (sphere, rng.permutation(sphere)),
        "a stray drone": (np.vstack([grid[1:], [(5e4, 0, 0)]]), sphere),
        "two clusters": (scatter + np.outer(np.arange(count) % 3 == 0, (900, 0, 0)), grid),
        "all at one place": (np.ones((count, 3)), grid),
    }


@pytest.mark.parametrize("count", [2, 3, 7, 30, 201, 600])
@pytest.mark.parametrize("pair", list(clouds(2)))
def test_a_matching_is_near_the_optimum_and_no_swap_improves_it(pair, count):
    points, slots = clouds(count)[pair]
    chosen = match(points, slots)
    assert chosen.dtype == np.int64
    assert sorted(chosen) == list(range(count))
    points, slots = points - points.mean(axis=0), slots - slots.mean(axis=0)
    costs = cdist(points, slots[chosen], "sqeuclidean")
    assert costs.trace() <= costs[linear_sum_assignment(costs)].sum() * (1 + TOLERANCE) + 1e-9
    own = costs.diagonal()
    assert (costs + costs.T - own[:, None] - own).min() >= -1e-11 * costs.max()


def test_straight_moves_keep_the_spacing_over_root_two():
    points, slots = clouds(500)["grid to sphere"]
    slots = slots[match(points, slots)]
    least = min(pdist(points + share * (slots - points)).min() for share in np.linspace(0, 1, 21))
    assert least >= min(pdist(points).min(), pdist(slots).min()) / np.sqrt(2)


def test_a_matching_repeats_and_leaves_its_input_alone():
    points, slots = clouds(400)["flat to leaning"]
    points.flags.writeable = slots.flags.writeable = False
    assert np.array_equal(match(points, slots), match(points, slots))


def test_the_rows_of_a_grid_stay_whole_as_it_stands_up():
    points, slots = clouds(400)["flat to upright"]
    slots = np.random.default_rng(0).permutation(slots)
    assert slots[match(points, slots)] == pytest.approx(points[:, [0, 2, 1]])


def test_memory_is_far_below_a_cost_matrix():
    match(*clouds(300)["grid to sphere"])
    points, slots = clouds(3000)["grid to sphere"]
    tracemalloc.start()
    match(points, slots)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * 1000


def test_no_slot_costs_less_than_the_bound_of_its_patch():
    rng = np.random.default_rng(0)
    patches, _ = build_patches(rng.normal(size=(500, 3)))
    prices = (patches.slots**2).sum(axis=0) / 2 + rng.uniform(0, 0.1, 500)
    fit_planes(patches, prices)
    bounds = np.empty_like(patches.floors)
    for point in rng.normal(size=(50, 3)):
        bound_costs(patches, tuple(point), bounds)
        least = np.minimum.reduceat(prices - point @ patches.slots, patches.starts[:-1])
        assert (bounds <= least + 1e-12).all()


@pytest.mark.parametrize("slots", [np.zeros((4, 3)), np.full((3, 3), np.nan)])
def test_slots_that_cannot_be_matched_are_refused(slots):
    with pytest.raises(InputError):
        match(np.eye(3), slots)
