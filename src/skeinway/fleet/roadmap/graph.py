"""An undirected graph, and the distance of each of its vertices to each goal.

The searches only ask whether a neighbour is nearer to a goal, as near, or farther. The distance
modulo 3 tells that, so a table takes two bits for each vertex and goal.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import allocating_kernel, kernel, plain_int
from skeinway.core.spatial.bvh import build_tree

Words: TypeAlias = NDArray[np.uint64]

NONE = plain_int(-1)
"""In the place of a drone or a vertex."""
_WORD = 64
_WIDE = 64
"""A frontier of one vertex in so many is put in order, which spares most misses of the cache."""


class Graph(NamedTuple):
    points: Floats
    """(vertex, 3). They only break ties between equally short ways."""
    first: Ints
    """(vertex + 1,). Vertex v has the `neighbours` from first[v] to first[v + 1], in order."""
    neighbours: Ints


class Distances(NamedTuple):
    """Counts of edges to each goal."""

    goals: Ints
    """(goal,): its vertex."""
    columns: Ints
    """(goal,): its word times 64, plus its bit in that word."""
    residues: Words
    """(word, vertex, 2): both bits of 1 + the distance modulo 3. They are 0 where no way leads."""


def graph_of(points: Floats, edges: Ints) -> Graph:
    """The graph with these edges, (edge, 2), each given once."""
    keys = np.sort(np.concatenate([edges, edges[:, ::-1]]) @ np.array([len(points), 1]))
    first = np.searchsorted(keys, np.arange(len(points) + 1) * len(points))
    return Graph(np.ascontiguousarray(points, np.float64), first, keys % len(points))


def distances_to(graph: Graph, goals: Ints) -> Distances:
    """Search breadth first from 64 goals at once (Then et al. 2014, "The more the merrier").

    Goals that lie close together share a word, since their searches then share most steps.
    """
    order = build_tree(graph.points[goals], graph.points[goals]).items[: len(goals)]
    residues = np.zeros((-(-len(goals) // _WORD), len(graph.points), 2), np.uint64)
    for word, table in enumerate(residues):
        _flood(graph, goals[order[word * _WORD : (word + 1) * _WORD]], table)
    return Distances(goals, np.argsort(order), residues)


@allocating_kernel
def _flood(graph: Graph, sources: Ints, residues: Words) -> None:
    count = len(residues)
    seen, arriving = np.zeros(count, np.uint64), np.zeros(count, np.uint64)
    frontier, leaving = np.empty(count, np.int64), np.empty(count, np.uint64)
    reached, size, residue = np.empty(count + 1, np.int64), len(sources), 1
    for bit in range(size):
        reached[bit], arriving[sources[bit]] = sources[bit], np.uint64(1) << np.uint64(bit)
    while size:
        for index in range(size):
            vertex = frontier[index] = reached[index]
            bits = leaving[index] = arriving[vertex]
            seen[vertex] |= bits
            arriving[vertex] = 0
            for plane in range(2):
                if residue >> plane & 1:
                    residues[vertex, plane] |= bits
        width, size, residue = size, 0, residue % 3 + 1
        for index in range(width):
            for edge in range(graph.first[frontier[index]], graph.first[frontier[index] + 1]):
                other = reached[size] = graph.neighbours[edge]
                bits = leaving[index] & ~seen[other]
                size += (bits != 0) & (arriving[other] == 0)
                arriving[other] |= bits
        if size > count // _WIDE:
            size = 0
            for vertex in range(count):
                reached[size] = vertex
                size += arriving[vertex] != 0


@kernel
def degree(graph: Graph, vertex: int) -> int:
    count: int = graph.first[vertex + 1] - graph.first[vertex]
    return count


@kernel
def _residue(distances: Distances, goal: int, vertex: int) -> int:
    word, bit = distances.columns[goal] >> 6, distances.columns[goal] & 63
    low = np.int64(distances.residues[word, vertex, 0]) >> bit & 1
    high = np.int64(distances.residues[word, vertex, 1]) >> bit & 1
    return int(low + 2 * high)


@kernel
def slope(distances: Distances, goal: int, vertex: int, neighbour: int) -> int:
    """How much farther from a goal a neighbour is than the vertex: -1, 0 or 1."""
    change = _residue(distances, goal, neighbour) - _residue(distances, goal, vertex)
    return change - 3 * (change == 2) + 3 * (change == -2)


@kernel
def edges_to_go(graph: Graph, distances: Distances, goal: int, vertex: int) -> int:
    """The distance from a vertex to a goal, or NONE if no way leads there."""
    if not _residue(distances, goal, vertex):
        return NONE
    count = 0
    while vertex != distances.goals[goal]:
        edge = graph.first[vertex]
        while slope(distances, goal, vertex, graph.neighbours[edge]) >= 0:
            edge += 1
        vertex, count = graph.neighbours[edge], count + 1
    return count


@kernel
def heading(graph: Graph, vertex: int, neighbour: int, goal: int) -> float:
    """The cosine between an edge and the straight line to a goal's vertex; 0 if either is none."""
    product = edge = line = 0.0
    for axis in range(3):
        step = graph.points[neighbour, axis] - graph.points[vertex, axis]
        rest = graph.points[goal, axis] - graph.points[vertex, axis]
        product, edge, line = product + step * rest, edge + step * step, line + rest * rest
    return float(product / np.sqrt(edge * line)) if product else 0.0
