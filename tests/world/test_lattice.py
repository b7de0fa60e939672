import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skeinway import Box, InputError, World
from skeinway.world.lattice import MOVES
from tests import naive

BOUNDS = [(-1, 0.5, 0), (20, 20, 20)]


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from([0.3, 1.0, 2.0]))
def test_a_move_is_legal_only_if_its_whole_segment_is_clear(seed, clearance):
    obstacles = naive.random_obstacles(seed)
    lattice = World(obstacles, BOUNDS).airspace(clearance).lattice(2)
    table, free = lattice.move_table(), lattice.free_table()
    for cell in np.random.default_rng(seed).integers(lattice.shape, size=(4, 3)):
        assert free[*cell] == (naive.clearance(obstacles, lattice.points(cell)) >= clearance)
        for move, is_legal in zip(MOVES, table[*cell], strict=True):
            inside = ((cell + move >= 0) & (cell + move < lattice.shape)).all()
            gap = naive.clearance(obstacles, naive.along(lattice.points([cell, cell + move]), 60))
            if abs(gap - clearance) > 0.03:
                assert is_legal == (inside and gap > clearance)


def test_points_are_whole_multiples_of_the_step():
    lattice = World(bounds=BOUNDS).airspace(0, min_altitude=2.5, ceiling=9).lattice(2)
    assert lattice.shape == (11, 10, 3)
    assert lattice.points([0, 0, 0]).tolist() == [0, 2, 4]


def test_a_point_joins_the_lattice_on_its_own_side_of_a_thin_wall():
    lattice = World([Box((4.1, 0, 0), (4.11, 20, 20))], BOUNDS).airspace(0).lattice(2)
    assert lattice.points(lattice.attach((4.2, 8, 8))).tolist() == [6, 8, 8]


def test_an_enormous_lattice_is_refused():
    with pytest.raises(InputError, match="larger cell"):
        World(bounds=BOUNDS).airspace(0).lattice(0.001)


def test_points_that_share_a_slot_keep_their_own_moves():
    lattice = World([Box((4.1, 0, 0), (4.11, 20, 20))], BOUNDS).airspace(0).lattice(2)
    expected = lattice.move_table()
    lattice.grid = lattice.grid._replace(moves=np.zeros(8, np.int64))
    assert (lattice.move_table() == expected).all()
