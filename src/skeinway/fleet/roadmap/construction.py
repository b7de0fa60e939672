"""A roadmap on which drones that move one at a time cannot conflict.

Its vertices are a separation apart, and each edge keeps the clearance, and the separation from
every vertex but its own two. So a search need know no geometry. Edges may bend: each sample belongs
to the vertex that is nearest along the links, and a link between two such cells gives an edge.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, dijkstra

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.jit import allocating_kernel, kernel, rare_kernel
from skeinway.core.vectors import row
from skeinway.fleet.roadmap.graph import NONE, Graph, graph_of
from skeinway.fleet.roadmap.occupancy import Occupancy, Rules, intruder, is_clear, occupancy_of
from skeinway.fleet.roadmap.sampling import Samples
from skeinway.world.free_space import Space

_REPAIRS = 4
"""How often vertices are taken out that cut the roadmap where its links are whole."""


class Cells(NamedTuple):
    """The way from each sample to its vertex."""

    points: Floats
    """(sample, 3)."""
    parents: Ints
    """(sample,): the next sample on the way; NONE at the vertex."""
    vertices: Ints
    """(sample,): its vertex, or NONE if it has none on the roadmap."""


class Roadmap(NamedTuple):
    graph: Graph
    cells: Cells
    samples: Ints
    """(vertex,): the sample that it is."""
    links: Ints
    """(2 edges, 2), as the graph's `neighbours`: where the edge leaves one cell for the other."""
    components: Ints
    """(vertex,): a number that vertices share if edges join them."""


def build_roadmap(rules: Rules, padded: Rules, samples: Samples, ends: int) -> Roadmap:
    """The parts of a roadmap that the first `ends` samples belong to.

    Its edges keep the `padded` rules, but for those through links that it needs.
    """
    points, chosen = samples.points, samples.vertices
    needed = _distinct(samples.links[: samples.needed], len(points))
    is_tight = _are_clear(rules.space, points, needed) & ~_are_clear(padded.space, points, needed)
    links = _distinct(samples.links, len(points))
    links = np.vstack([links[_are_clear(padded.space, points, links)], needed[is_tight]])
    reachable = _components(links, len(points))[:ends]
    for repair in range(_REPAIRS + 1):
        cells = _grow_cells(padded.space, points, links, chosen)
        occupancy = occupancy_of(points[chosen], 2 * samples.coarse_pitch, rules.downwash)
        edges = _edge_links(padded, cells, chosen, links, occupancy)
        components = _components(cells.vertices[edges], len(chosen))
        parts = np.append(components, NONE)[cells.vertices]
        is_whole = len(set(zip(reachable, parts[:ends], strict=True))) == len(set(reachable))
        if is_whole or repair == _REPAIRS:
            break
        chosen = np.delete(chosen, _blockers(cells, links, parts, occupancy, padded.separation))
    return _used_part(cells, chosen, edges, components, ends)


def _components(pairs: Ints, count: int) -> Ints:
    joined = coo_array((np.ones(len(pairs), np.bool_), tuple(pairs.T)), (count, count))
    return connected_components(joined, directed=False)[1].astype(np.int64)


def _blockers(
    cells: Cells, links: Ints, parts: Ints, occupancy: Occupancy, separation: float
) -> list[int]:
    """For each two components that a link joins, a vertex that stands in the way of an edge there.

    Two vertices beside a narrow junction may each block the way to the other.
    """
    broken = links[parts[links[:, 0]] != parts[links[:, 1]]]
    firsts = np.unique(np.sort(parts[broken], axis=1), axis=0, return_index=True)[1]
    return [
        edge_intruder(cells, a, b, occupancy, separation, (cells.vertices[a], cells.vertices[b]))
        for a, b in broken[firsts]
    ]


def _used_part(cells: Cells, chosen: Ints, links: Ints, components: Ints, ends: int) -> Roadmap:
    """The components that the first `ends` samples belong to. Each link stands for an edge."""
    points, edges = cells.points, cells.vertices[links]
    used = cells.vertices[:ends]
    is_kept = np.isin(components, components[used[used != NONE]])
    numbers = np.append(np.where(is_kept, np.cumsum(is_kept) - 1, NONE), NONE)
    cells, links = cells._replace(vertices=numbers[cells.vertices]), links[is_kept[edges[:, 0]]]
    graph = graph_of(points[chosen[is_kept]], cells.vertices[links])
    links = np.concatenate([links, links[:, ::-1]])
    links = links[np.argsort(cells.vertices[links] @ np.array([len(chosen), 1]))]
    return Roadmap(graph, cells, chosen[is_kept], links, components[is_kept])


def _distinct(pairs: Ints, count: int) -> Ints:
    """Each pair of two different numbers below `count` once, with the lower first."""
    a, b = pairs[pairs[:, 0] != pairs[:, 1]].T
    keys = np.sort(np.minimum(a, b) * count + np.maximum(a, b))
    return np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], count))


def _lengths(points: Floats, pairs: Ints) -> Floats:
    lengths: Floats = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    return lengths


@allocating_kernel
def _are_clear(space: Space, points: Floats, pairs: Ints) -> Flags:
    flags = np.empty(len(pairs), np.bool_)
    for pair in range(len(pairs)):
        flags[pair] = is_clear(space, row(points, pairs[pair, 0]), row(points, pairs[pair, 1]))
    return flags


def _grow_cells(space: Space, points: Floats, links: Ints, chosen: Ints) -> Cells:
    # SciPy reads a length of zero as no link.
    lengths = coo_array((_lengths(points, links) + 1e-12, tuple(links.T)), (len(points),) * 2)
    _, before, sources = dijkstra(
        lengths.tocsr(), directed=False, indices=chosen, return_predecessors=True, min_only=True
    )
    parents, numbers = np.maximum(before, NONE).astype(np.int64), np.full(len(points) + 1, NONE)
    numbers[chosen] = np.arange(len(chosen))
    inner = np.flatnonzero(parents != NONE)
    straight = inner[_are_clear(space, points, np.column_stack([inner, sources[inner]]))]
    parents[straight] = sources[straight]
    return Cells(points, parents, numbers[np.maximum(sources, NONE)])


def _edge_links(
    rules: Rules, cells: Cells, chosen: Ints, links: Ints, occupancy: Occupancy
) -> Ints:
    """For each two cells that touch, the link of the shortest edge that passes no third vertex."""
    pairs = cells.vertices[links]
    links = links[pairs[:, 0] != pairs[:, 1]]
    bent = links[(cells.parents[links] != NONE).any(axis=1)]
    straight = chosen[_distinct(cells.vertices[bent], len(chosen))]
    links = np.concatenate([links, straight[_are_clear(rules.space, cells.points, straight)]])
    pairs = cells.vertices[links]
    lengths = _lengths(cells.points, links)
    for side in range(2):
        lengths += _lengths(cells.points, np.column_stack([links[:, side], chosen[pairs[:, side]]]))
    keys = pairs.min(axis=1) * len(chosen) + pairs.max(axis=1)
    order = np.lexsort((lengths, keys))
    links = links[order]
    return links[_first_vacant(cells, links, keys[order], occupancy, rules.separation)]


@allocating_kernel
def _first_vacant(
    cells: Cells, links: Ints, keys: Ints, occupancy: Occupancy, separation: float
) -> Flags:
    is_taken, last = np.zeros(len(links), np.bool_), NONE
    for link in range(len(links)):
        a, b = links[link, 0], links[link, 1]
        own = cells.vertices[a], cells.vertices[b]
        if keys[link] != last and edge_intruder(cells, a, b, occupancy, separation, own) == NONE:
            is_taken[link], last = True, keys[link]
    return is_taken


@rare_kernel
def edge_intruder(
    cells: Cells, a: int, b: int, occupancy: Occupancy, reach: float, own: tuple[int, int]
) -> int:
    """An item, not of its `own` two, within `reach` of the edge through the link a-b; or NONE."""
    item = intruder(occupancy, row(cells.points, a), row(cells.points, b), reach, own)
    for sample in (a, b):
        while item == NONE and cells.parents[sample] != NONE:
            here, ahead = row(cells.points, sample), row(cells.points, cells.parents[sample])
            item, sample = intruder(occupancy, here, ahead, reach, own), cells.parents[sample]
    return item


@kernel
def edge_between(graph: Graph, vertex: int, neighbour: int) -> int:
    edge: int = graph.first[vertex]
    while graph.neighbours[edge] != neighbour:
        edge += 1
    return edge


@allocating_kernel
def append_way(cells: Cells, sample: int, drone: int, legs: list[int]) -> None:
    """Add the drone and each sample, from this one to its vertex."""
    while sample != NONE:
        legs.append(drone)
        legs.append(sample)
        sample = cells.parents[sample]


@allocating_kernel
def append_edge(roadmap: Roadmap, edge: int, drone: int, legs: list[int]) -> None:
    """Add the drone and each sample along an edge, but for the first."""
    parents, near, done = roadmap.cells.parents, roadmap.links[edge, 0], NONE
    while done != near:
        sample = near
        while parents[sample] != done:
            sample = parents[sample]
        if done != NONE:
            legs.append(drone)
            legs.append(sample)
        done = sample
    append_way(roadmap.cells, roadmap.links[edge, 1], drone, legs)


@allocating_kernel
def legs_of(roadmap: Roadmap, starts: Ints, moves: Ints) -> Ints:
    """Moves between vertices as straight legs, (leg, 2): a drone and its next sample."""
    now, legs = starts.copy(), [NONE][:0]
    for move in range(len(moves)):
        drone, vertex = moves[move, 0], moves[move, 1]
        append_edge(roadmap, edge_between(roadmap.graph, now[drone], vertex), drone, legs)
        now[drone] = vertex
    return np.array(legs).reshape(-1, 2)
