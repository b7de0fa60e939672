import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from skeinway import Box, Boxes, Cylinder, InputError, Mesh, Prism, Sphere, World
from skeinway.world.geometry.decomposition import convex_rings
from skeinway.world.geometry.distance import (
    FAR,
    obstacle_distances,
    segment_distance,
    segment_is_clear,
)
from tests import naive

seeds = st.integers(0, 10**6)


def zoomed_minimum(obstacles, a, b):
    """The least distance along a segment, sampled and then resampled round each obstacle's dip."""
    least = np.inf
    for obstacle in obstacles:
        start, end = a, b
        for _ in range(4):
            points = np.linspace(start, end, 400)
            gaps = naive.distances(obstacle, points)
            best = gaps.argmin()
            start, end = points[max(best - 1, 0)], points[min(best + 1, 399)]
        least = min(least, gaps[best])
    return least


@given(seeds)
def test_point_distances_match_the_reference(seed):
    obstacles = naive.random_obstacles(seed)
    points = np.random.default_rng(seed + 1).uniform(-5, 25, (50, 3))
    each = np.array([naive.distances(obstacle, points) for obstacle in obstacles]).T
    world = World(obstacles)
    assert world.distances(points) == pytest.approx(each.min(axis=1), abs=1e-9)
    near = np.sort(obstacle_distances(world.solids, points, 7.0, len(obstacles)))
    assert near == pytest.approx(np.sort(np.where(each <= 7, each, np.inf)), abs=1e-9)


@given(seeds, st.sampled_from([(1, 1, 1), (1, 1, 0), (0, 0, 1), (1, 0, 0), (0, 0, 0)]))
def test_segment_distances_match_the_reference(seed, axes):
    obstacles, random = naive.random_obstacles(seed, count=3), np.random.default_rng(seed + 1)
    a = random.uniform(-5, 25, 3)
    b = a + random.uniform(-20, 20, 3) * axes
    expected, solids = zoomed_minimum(obstacles, a, b), World(obstacles).solids
    assert segment_distance(solids, tuple(a), tuple(b), FAR)[0] == pytest.approx(expected, abs=1e-6)
    assert not segment_is_clear(solids, tuple(a), tuple(b), expected + 1e-5)
    if expected > 1e-4:
        assert segment_is_clear(solids, tuple(a), tuple(b), expected - 1e-5)


@settings(max_examples=25)
@given(seeds)
def test_meshes_and_placed_boxes_match_the_reference(seed):
    random = np.random.default_rng(seed)
    lower = random.uniform(0, 10, (3, 3))
    boxes = Boxes(lower, lower + random.uniform(0.1, 3, (3, 3)), "", random.normal(size=(2, 3)))
    for obstacle in (naive.random_mesh(seed), boxes):
        points = random.uniform(-5, 25, (200, 3))
        world = World([obstacle])
        assert world.distances(points) == pytest.approx(naive.distances(obstacle, points), abs=1e-9)
    triangle = naive.random_mesh(seed, 2, 5.0)
    for each in (Mesh(triangle.triangles[:1]), Mesh(triangle.triangles[1:], "", [-20])):
        a, b = random.uniform(-5, 10, (2, 3))
        gap = segment_distance(World([each]).solids, tuple(a), tuple(b), FAR)[0]
        assert gap == pytest.approx(zoomed_minimum([each], a, b), abs=1e-6)


def test_a_wall_has_no_thickness_and_cannot_be_crossed():
    wall = Mesh([[(0, 0, 0), (9, 0, 0), (0, 0, 9)], [(0, 0, 0), (1, 1, 1), (2, 2, 2)]], "", [0, 0])
    solids = World([wall]).solids
    assert not segment_is_clear(solids, (3.0, -1.0, 2.0), (4.0, 5.0, 1.0), 0.0)
    assert segment_is_clear(solids, (5.0, -1.0, 5.0), (5.0, 1.0, 5.0), 0.7)
    assert World([wall]).distances([3, 3, 3]) == pytest.approx(3**0.5)


@pytest.mark.parametrize("own", [0.0, 0.5, 7.0])
def test_an_obstacle_keeps_its_own_clearance(own):
    space = World([Box((0, 0, 0), (1, 1, 1), clearance=own)]).airspace(2.0)
    assert space.sees((-20, 1.001 + own, 0.5), (20, 1.001 + own, 0.5))
    assert not space.sees((-20, 0.999 + own, 0.5), (21, 0.999 + own, 0.5))


def test_touching_is_a_hit_and_exactly_the_clearance_is_not():
    solids = World([Box((0, 0, 0), (1, 1, 1))]).solids
    assert not segment_is_clear(solids, (0.0, 2.0, 0.5), (2.0, 0.0, 0.5), 0.0)
    assert segment_is_clear(solids, (0.0, 2.001, 0.5), (2.0, 0.001, 0.5), 0.0)
    assert segment_is_clear(solids, (-5.0, 3.0, 0.5), (5.0, 3.0, 0.5), 2.0)


def test_a_cylinder_has_a_top_and_a_prism_may_have_none():
    assert World([Cylinder((0, 0, 0), 2, 10)]).distances([5, 0, 14]) == 5
    assert World([Prism(shapely.box(0, 0, 1, 1), 0, np.inf)]).distances([3, 1, 1e6]) == 2
    assert World().distances([0, 0, 0]) == np.inf


@given(seeds)
def test_convex_pieces_tile_their_footprint(seed):
    prisms = [each for each in naive.random_obstacles(seed, 12) if isinstance(each, Prism)]
    prisms.append(Prism(shapely.box(0, 0, 9, 9) - shapely.box(3, 3, 6, 6), 0, 1))
    prisms.append(Prism(shapely.Polygon([(0, 0), (0, 2), (0, 4), (3, 0)]), 0, 1))
    corners, counts, owners = convex_rings(prisms)
    rings = np.array([shapely.Polygon(ring) for ring in np.split(corners, counts.cumsum()[:-1])])
    assert all(ring.exterior.is_ccw for ring in rings)
    for index, prism in enumerate(prisms):
        pieces = rings[owners == index]
        assert sum(piece.convex_hull.area for piece in pieces) == pytest.approx(
            prism.footprint.area
        )
        assert (shapely.union_all(pieces) ^ prism.footprint).area < 1e-9


def test_an_outline_that_crosses_itself_is_refused():
    bow = Prism(shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 3)]), 0, 1, "the bow")
    with pytest.raises(InputError, match="the bow crosses itself"):
        World([bow]).distances([0, 0, 0])


@pytest.mark.parametrize(
    ("obstacle", "cause"),
    [
        (lambda: Sphere(2), "not Sphere"),
        (lambda: Box((0, 0), (1, 1)), "three numbers"),
        (lambda: Cylinder((0, 0), 1, 1), "three finite numbers"),
        (lambda: Boxes([(0, 0, 0)], [(1, 1, 1)], placement=np.full((2, 3), np.nan)), "placement"),
    ],
)
def test_an_obstacle_that_no_query_could_meet_is_refused(obstacle, cause):
    with pytest.raises(InputError, match=cause):
        World([obstacle()])
