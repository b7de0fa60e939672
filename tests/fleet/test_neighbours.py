import numpy as np
import pytest

from skeinway.core.spatial.bvh import build_tree, overlaps
from skeinway.fleet.followers import neighbour_list as neighbours
from skeinway.fleet.followers.neighbour_list import Neighbours, Segments

SLIDE = 1 / 16


def in_order(pairs):
    return sorted(np.sort(pairs, axis=1).tolist())


def naive_closest(starts, ends):
    """(drone, drone, 3)."""
    start = starts[:, None] - starts
    span = ends[:, None] - ends - start
    share = -(start * span).sum(axis=2) / np.maximum((span * span).sum(axis=2), 1e-300)
    return start + share.clip(0, 1)[..., None] * span


def flight(seed, disturbance, drones=60):
    """A crowd at speed, in which now and then one drone's start, end or radius jumps."""
    random = np.random.default_rng(seed)
    starts, spans = random.uniform(0, 16, (drones, 3)), random.normal((14, 0, 0), 2, (drones, 3))
    radii = random.uniform(1, 2, drones)
    for _ in range(80):
        starts = starts + SLIDE * spans
        drone, jump = random.integers(drones), random.normal(0, 2, 3) * (random.random() < 0.2)
        if disturbance == "start":
            starts[drone] += jump
            spans[drone] -= jump
        elif disturbance == "end":
            spans[drone] += jump
        elif disturbance == "radius":
            radii[drone] += abs(jump[0])
        elif disturbance == "noise":
            spans += random.normal(0, 0.02, spans.shape)
        yield Segments(starts, starts + spans, radii)


@pytest.mark.parametrize("items", [1, 2, 3, 64, 200])
@pytest.mark.parametrize("size", [0.1, 0.3, 5.0])
def test_overlaps_are_those_of_all_pairs_of_boxes(items, size):
    random = np.random.default_rng(items)
    lower = random.random((items, 3))
    upper = lower + size * random.random((items, 3))
    meets = ((lower[:, None] <= upper) & (lower <= upper[:, None])).all(axis=2)
    assert in_order(overlaps(build_tree(lower, upper))) == np.argwhere(np.triu(meets, 1)).tolist()


@pytest.mark.parametrize("disturbance", [None, "start", "end", "radius", "noise"])
@pytest.mark.parametrize("seed", range(3))
def test_kept_lists_give_the_near_pairs_in_every_tick(seed, disturbance):
    search = Neighbours()
    for segments in flight(seed, disturbance):
        closest, radii = naive_closest(*segments[:2]), segments.radii
        is_near = np.linalg.norm(closest, axis=2) <= radii[:, None] + radii
        pairs = search.near(segments, SLIDE)
        assert in_order(pairs.drones) == np.argwhere(np.triu(is_near, 1)).tolist()
        np.testing.assert_allclose(pairs.closest, closest[tuple(pairs.drones.T)], atol=1e-9)


def test_drones_that_hold_their_velocities_are_seldom_searched(monkeypatch):
    searches, search = [], Neighbours()
    monkeypatch.setattr(neighbours, "overlaps", lambda tree: searches.append(1) or overlaps(tree))
    for segments in flight(0, None):
        search.near(segments, SLIDE)
    assert len(searches) <= 10
