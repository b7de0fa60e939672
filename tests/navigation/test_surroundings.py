import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from skeinway import Box, Mesh, Scanner, World
from skeinway.learning.mdp.ray_sensor import RAYS, REACH, STAIRCASES, ranges_at
from skeinway.navigation.casting import Simulator
from skeinway.navigation.lidar.range_image import level_rays, pixel_of
from skeinway.navigation.local.astar import FOUND
from skeinway.navigation.local.perception import NavigatorConfig, Perception
from skeinway.navigation.mapping.local_map import is_open
from skeinway.search.astar import astar
from skeinway.world.geometry.distance import path_distance
from skeinway.world.lattice import MOVE_LENGTHS, MOVES
from skeinway.world.random_worlds import random_scene

BOUNDS = np.array([(0.0, 0, 0), (30, 30, 10)])
CLEAN, NOISY = Scanner(40), Scanner(40, 0.05, 0.1)
CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
FACES = [(0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (2, 3, 7, 6), (0, 2, 6, 4), (1, 3, 7, 5)]
TRIANGLES = [triangle for a, b, c, d in FACES for triangle in ((a, b, c), (a, c, d))]


def scanned(world, config, places, seed=0):
    simulator = Simulator(config.scanner, world.solids, np.random.default_rng(seed))
    around = Perception(config, np.array(places[0], float))
    for index, at in enumerate(np.array(places, float)):
        around.take(tuple(at), level_rays(config.scanner), simulator.scan(at), is_at_cell=not index)
    return around


def ranges_of(around):
    ranges = np.empty(len(RAYS), np.uint8)
    around.sense(ranges)
    return ranges


def grazes_passed(scanner, share, trials):
    """How many cubes, `share` of the thinnest, slip past the shield a hair within the clearance."""
    rng, config = (
        np.random.default_rng(0),
        NavigatorConfig(bounds=BOUNDS, scanner=scanner, clearance=1, cell=1),
    )
    start, passed = np.array([5.0, 5, 5]), 0
    for trial in range(trials):
        way, outward = MOVES[rng.integers(26)].astype(float), rng.normal(size=3)
        outward *= np.sign(outward @ way) / np.linalg.norm(outward)
        cube = Rotation.random(random_state=rng).apply(CORNERS * share * config.thinnest)
        if trial % 2:  # A corner first is the worst.
            cube = Rotation.align_vectors([outward], [-cube[0]])[0].apply(cube)
        cube += start + way + 0.999 * outward - cube[np.argmin(cube @ outward)]
        world = World([Mesh(cube[np.array(TRIANGLES)])])
        assert path_distance(world.solids, np.array([start, start + way]), 9.0) < 1
        readings = Simulator(scanner, world.solids, rng).scan(start)
        if scanner.noise:  # Every reading errs on the far side.
            true = Simulator(CLEAN, world.solids, rng).scan(start)
            readings = np.where(np.isnan(readings), np.nan, true * np.float32(1.0499))
        around = Perception(config, start)
        around.take(tuple(start), level_rays(scanner), readings, is_at_cell=False)
        passed += around.is_whole and around.proves(tuple(start), tuple(start + way))
    return passed


@pytest.mark.parametrize("scanner", [CLEAN, NOISY])
def test_the_shield_passes_no_move_that_grazes_the_thinnest_obstacle(scanner):
    assert grazes_passed(scanner, 1.0, 200) == 0
    assert grazes_passed(scanner, 0.05, 20) > 0


@pytest.mark.parametrize("scanner", [CLEAN, NOISY])
def test_a_route_with_room_is_never_barred(scanner):
    rng = np.random.default_rng(1)
    world = World(random_scene("walls", rng, (30, 30, 10)).world.obstacles, BOUNDS)
    config = NavigatorConfig(bounds=BOUNDS, scanner=scanner, clearance=0.5, cell=1)
    roomy, tight = (world.airspace(room).lattice(1.0) for room in (config.room, 0.01))
    cells = np.argwhere(roomy.free_table())
    around = scanned(world, config, rng.permutation(cells)[:60])
    detours = 0
    for goal in rng.permutation(cells)[:20]:
        if (best := astar(roomy, around.cell, goal)) is not None and len(best) > 1:
            outcome, moves = around.route(tuple(goal.tolist()))
            lengths = [
                np.linalg.norm(np.diff(each, axis=0), axis=1).sum()
                for each in (astar(tight, around.cell, goal), best)
            ]
            assert outcome == FOUND
            assert around.stays_open(np.diff(best, axis=0) @ (9, 3, 1) + 13 - _past_rest(best))
            assert (MOVES[moves].sum(axis=0) == goal - around.cell).all()
            assert lengths[0] - 1e-6 <= MOVE_LENGTHS[moves].sum() <= lengths[1] + 1e-6
            detours += lengths[0] > 1.15 * np.linalg.norm(goal - around.cell)
    assert detours


def _past_rest(cells):
    return np.diff(cells, axis=0) @ (9, 3, 1) > 0


def test_the_policy_is_shown_nearly_the_ranges_that_it_was_trained_on():
    rng = np.random.default_rng(2)
    world = World(random_scene("clutter", rng, (30, 30, 10)).world.obstacles, BOUNDS)
    config = NavigatorConfig(bounds=BOUNDS, scanner=CLEAN, clearance=0.8, cell=1)
    lattice = world.airspace(config.radius).lattice(1.0)
    errors = [
        ranges_of(scanned(world, config, [cell])).astype(int) - ranges_at(lattice, cell, len(RAYS))
        for cell in rng.permutation(np.argwhere(lattice.free_table()))[:20]
    ]
    assert np.mean(np.equal(errors, 0)) > 0.9


def plain_ranges(around, at):
    """Move by move, with no tables."""
    config, counts = around.config, []
    for staircase in STAIRCASES:
        cell, count = np.array(around.cell), 0
        for move in staircase[: REACH * (around.moves >> staircase[0] & 1)]:
            towards = (cell + MOVES[move] - at).astype(np.float32).astype(float)
            seen = around.image.farthest[pixel_of(tuple(towards))]
            is_hidden = (
                0 < seen < min(config.scanner.range, np.linalg.norm(towards) + config.radius)
            )
            is_free = is_open(around._map, around._known, tuple(cell), move)
            if not is_free or (count >= 5 and is_hidden):
                break
            cell, count = cell + MOVES[move], count + 1
        counts.append(count)
    return counts


@pytest.mark.parametrize("aside", [(0, 0, 0), (0.7, -0.4, 0.2)])
def test_the_ranges_are_the_moves_that_are_open_and_in_sight(aside):
    rng, bounds = np.random.default_rng(3), np.array([(0.0, 0, 0), (90, 45, 19)])
    world = random_scene("clutter", rng, (90, 45, 19)).world
    zone = World([Box((40, 20, -5), (44, 30, 25))]).airspace(1, box=bounds).space
    config = NavigatorConfig(bounds=bounds, scanner=NOISY, clearance=0.5, cell=1, known=zone)
    cells = rng.integers(bounds[1], size=(40, 3))
    for cell in cells[world.distances(cells) > 2][:5]:
        around = scanned(world, config, [cell, np.add(cell, (9, 0, 0)), cell + aside])
        assert ranges_of(around).tolist() == plain_ranges(around, cell + aside)


def test_nothing_is_seen_through_a_wall():
    wall, config = (
        Box((9, -9, -9), (9.5, 39, 19)),
        NavigatorConfig(bounds=BOUNDS, scanner=CLEAN, clearance=1, cell=1),
    )
    worlds = World([wall]), World([wall, Box((15, 10, 0), (20, 20, 10))])
    bare, hiding = (scanned(world, config, [(3, 15, 5)]) for world in worlds)
    assert bare.is_shut((9, 15, 5))
    assert not hiding.is_shut((15, 15, 5))
    assert (ranges_of(bare) == ranges_of(hiding)).all()


@pytest.mark.parametrize(("speed", "stays"), [(0.0, True), (0.5, False)])
def test_what_has_moved_away_is_cleared_where_obstacles_may_move(speed, stays):
    config = NavigatorConfig(
        bounds=BOUNDS, scanner=CLEAN, clearance=1, cell=1, obstacle_speed=speed
    )
    around = scanned(World([Box((9, 14, 4), (11, 16, 6))]), config, [(3, 15, 5)])
    assert around.is_shut((9, 15, 5))
    nothing = np.full(len(CLEAN.directions), np.inf, np.float32)
    around.take((3.0, 15.0, 5.0), level_rays(CLEAN), nothing, is_at_cell=True)
    assert around.is_shut((9, 15, 5)) == stays
