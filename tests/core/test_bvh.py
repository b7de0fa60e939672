import math
from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from skeinway.core.spatial.bvh import END, START, build_tree, item_at, next_overlap
from skeinway.core.spatial.closest_pair import closest_pair


@given(st.integers(0, 10**6), st.integers(0, 70))
def test_a_walk_finds_exactly_the_boxes_that_overlap(seed, count):
    random = np.random.default_rng(seed)
    lower = random.uniform(0, 10, (count + 1, 3))
    upper = lower + random.uniform(0, 5, (count + 1, 3))
    tree, query = build_tree(lower[1:], upper[1:]), (tuple(lower[0]), tuple(upper[0]))
    found, leaf = [], START
    while (leaf := next_overlap(tree, leaf, *query)) != END:
        found.append(item_at(tree, leaf))
    overlaps = ((lower[1:] <= upper[0]) & (upper[1:] >= lower[0])).all(axis=1)
    assert sorted(found) == np.flatnonzero(overlaps).tolist()


@given(st.integers(0, 10**6), st.integers(2, 40))
def test_the_closest_pair_is_the_first_of_equals(seed, count):
    cells = np.random.default_rng(seed).permutation(64)[:count]
    points = np.column_stack(np.unravel_index(cells, (4, 4, 4))).astype(np.float64)
    pairs = [(math.dist(points[a], points[b]), a, b) for a, b in combinations(range(count), 2)]
    assert closest_pair(points) == min(pairs)
