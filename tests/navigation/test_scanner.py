import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from skeinway import InputError, Mesh, Scanner, Terrain, World
from skeinway.navigation.casting import Simulator
from skeinway.navigation.lidar.range_image import empty_image, level_rays, look, pixel_of
from skeinway.world.dynamic.obstacles import Moving, Sphere
from skeinway.world.geometry.distance import segment_is_clear
from skeinway.world.obstacles import Box
from skeinway.world.random_worlds import random_scene
from tests.traffic import frozen


def assert_exact(solids, origin, scanner, readings, rng):
    """Each ray is clear until just before its reading, and not just after."""
    met = np.flatnonzero(readings < scanner.range)
    assert len(met) > 50
    for ray in [*rng.choice(met, 150), *rng.integers(len(readings), size=150)]:
        reading, direction = float(readings[ray]), scanner.directions[ray]
        before = origin + direction * (min(reading, scanner.range) - 0.02)
        assert segment_is_clear(solids, tuple(origin), tuple(before), 0.0)
        if reading < scanner.range:
            after = origin + direction * (reading + 1e-3)
            assert not segment_is_clear(solids, tuple(origin), tuple(after), 1e-4)


@pytest.mark.parametrize("kind", ["walls", "overhangs", "forest", "mesh"])
def test_readings_are_true_distances(kind):
    rng, scanner = np.random.default_rng(1), Scanner(25)
    if kind == "mesh":
        triangles = rng.uniform(0, 30, (40, 1, 3)) + rng.uniform(-4, 4, (40, 3, 3))
        world = World([Mesh(triangles, floors=np.where(rng.random(40) < 0.5, -5, np.nan))])
    else:
        world = random_scene(kind, rng, (30, 30, 20)).world
    origins = rng.uniform(5, 20, (40, 3))
    for origin in origins[world.distances(origins) > 0.5][:3]:
        readings = Simulator(scanner, world.solids, rng).scan(origin)
        assert_exact(world.solids, origin, scanner, readings, rng)


@pytest.mark.parametrize("kind", ["city", "overhangs"])
def test_no_ray_misses_a_piece_for_being_left_out_of_its_fans_and_rows(kind):
    """Shuffled, each ray is a fan of its own, in which no row is left out."""
    rng, scanner = np.random.default_rng(6), Scanner(60)
    world, order = random_scene(kind, rng).world, rng.permutation(len(scanner.directions))
    turn = Rotation.from_euler("xz", [0.4, 2.0]).as_matrix()
    shuffled = Scanner(60, directions=scanner.directions[order] @ turn)
    origins = rng.uniform(*world.bounds, (40, 3))
    for origin in origins[world.distances(origins) > 0.5][:3]:
        readings = Simulator(scanner, world.solids, rng).scan(origin)
        apart = Simulator(shuffled, world.solids, rng).scan(origin, attitude=turn)
        np.testing.assert_allclose(apart, readings[order], rtol=1e-4)
        assert_exact(world.solids, origin, scanner, readings, rng)


def test_moving_obstacles_are_met_where_they_are_at_the_time():
    rng, scanner, origin = np.random.default_rng(2), Scanner(25), np.array([1.0, 2, 3])
    shapes = Sphere(2), Box((-1, -1, -1), (1, 2, 1))
    tracks = [(9, 0, 0), (0, 9, 9)], [(-9, 0, 3), (0, -9, 3)]
    world = World(moving=[Moving(*each) for each in zip(shapes, [(0, 9)] * 2, tracks, strict=True)])
    readings = Simulator(scanner, world.solids, rng, world.traffic).scan(origin, 4.0)
    assert_exact(frozen(world, 4.0), origin, scanner, readings, rng)


def test_a_hill_hides_what_is_behind_it():
    rng, mast = np.random.default_rng(0), World([Box((30, -2, 0), (32, 2, 40))])
    ridge, scanner = Terrain([[0, 10, 0]], [(15, 0, 0), (0, 1, 0)]), Scanner()
    readings = Simulator(scanner, mast.solids, rng, terrain=ridge).scan((0, 0, 4))
    heights = 4 + (readings * scanner.directions[:, 2])[np.isfinite(readings)]
    assert heights.min() == pytest.approx(16, abs=1)


def test_noise_is_bounded_and_dropout_is_as_stated():
    rng, floor = np.random.default_rng(3), World([Box((-99, -99, -1), (99, 99, 0))])
    true = Simulator(Scanner(), floor.solids, rng).scan((0, 0, 2))
    read = Simulator(Scanner(50, 0.05, 0.1), floor.solids, rng).scan((0, 0, 2))
    errors = (read / np.where(np.isinf(true), np.nan, true) - 1)[np.isfinite(read)]
    assert np.isnan(read).mean() == pytest.approx(0.1, abs=0.01)
    assert [errors.min(), errors.max()] == pytest.approx([-0.05, 0.05], abs=1e-4)


@pytest.mark.parametrize("dropout", [0, 0.1])
def test_no_direction_is_beyond_the_gap_from_a_ray_that_answers(dropout):
    rng, scanner = np.random.default_rng(4), Scanner(dropout=dropout)
    answers = np.ones(len(scanner.directions), bool)
    for ray in rng.permutation(len(answers))[: 12_000 * bool(dropout)]:  # Far more than stated.
        answers[ray] = False
    unanswered = ~answers & ~answers[scanner.cover.stand_ins].any(axis=1)
    answers |= unanswered
    probes = rng.normal(size=(50_000, 3))
    probes /= np.linalg.norm(probes, axis=1, keepdims=True)
    widest = 2 * np.arcsin(KDTree(scanner.directions[answers]).query(probes)[0].max() / 2)
    assert 0.7 * scanner.cover.gap < widest <= scanner.cover.gap


def test_the_image_holds_the_extremes_of_the_rays_that_answer():
    rng, scanner = np.random.default_rng(5), Scanner(50, dropout=0.1)
    readings = rng.uniform(1, 40, len(scanner.directions)).astype(np.float32)
    readings[rng.integers(len(readings), size=900)] = rng.choice([np.nan, 0, -1, -np.inf], 900)
    image, rays = empty_image(len(readings)), level_rays(scanner)
    assert look(scanner, rays, readings, 3.0, image)
    assert image.counts[0] == ((readings > 0) & (readings <= 3)).sum()
    for direction in scanner.directions[::97]:
        pixel = pixel_of(tuple(direction.astype(np.float32).tolist()))
        answers = readings[(rays.pixels == pixel) & (readings > 0)]
        assert (image.nearest[pixel], image.farthest[pixel]) == (answers.min(), answers.max())
    readings[[7000, *scanner.cover.stand_ins[7000]]] = np.nan
    assert not look(scanner, rays, readings, 3.0, image)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"range": 0}, "range must be"),
        ({"noise": 5}, "write 0.05"),
        ({"dropout": np.nan}, "dropout is a share"),
        ({"directions": np.ones((9, 2))}, "of shape"),
        ({"directions": np.zeros((9, 3))}, "not zero"),
        ({"directions": [(np.cos(a), np.sin(a), 0) for a in range(360)]}, "all round"),
        ({"directions": Scanner().fans[:, 30:70].reshape(-1, 3)}, "all round"),
    ],
)
def test_a_scanner_that_cannot_serve_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Scanner(**settings)
