"""Seeded missions of 2 to 2,000 drones, each with a flight that needs no planner to see.

Windows, lanes, mazes and moving obstacles lie between two open yards, and leave a drone a way.
A yard has room to spread its block of drones to 2.1 separations, and room beside that to park one.
Any drone can then leave or arrive between the others, so they can fly one at a time, in any order.

In streets the starts are in a layer 15 m up, and the goals in one 5 m up. A raster of distances to
the buildings joins them all in the layer between, so again the drones can fly one at a time.
"""

from functools import cache

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

import skeinway

SIZES = {(2, 10): 0.45, (11, 40): 0.3, (41, 200): 0.19, (201, 600): 0.04, (601, 2000): 0.02}
"""The share of missions with each number of drones."""
ROOM = 0.12
"""Metres that each drone has beyond its limits, for the file's rounding and the vehicle's error."""
SPREAD = 2.1
FLOOR, CEILING, MIDDLE = 2.5, 20.0, 10.0
CITY = [[-700, -400, 0], [700, 400, 200]]
RASTER = 1.0


def fleet_mission(seed, city=None, most=2000):
    """A name, the mission as a file would hold it, and where its drones must end."""
    random = np.random.default_rng(seed)
    low, high = list(SIZES)[random.choice(len(SIZES), p=list(SIZES.values()))]
    drones, is_free = min(int(random.integers(low, high + 1)), most), random.random() < 0.4
    kind = str(random.choice([*BARRIERS, "streets", "streets"] if city else list(BARRIERS)))
    limits = {
        "clearance": random.uniform(0.5, 2),
        "separation": random.uniform(1.5, 3),
        "downwash": random.choice([1, 1, 1.5]),
        "speed": random.uniform(4, 12),
        "climb": random.uniform(1.5, 4),
        "acceleration": random.uniform(2, 5),
        "ceiling": CEILING,
    }
    limits = {name: round(float(value), 2) for name, value in limits.items()}
    spacing = limits["separation"] * random.choice([1.03, random.uniform(1.03, 1.5)]) + 2 * ROOM
    if kind == "streets":
        world, starts, goals = streets(random, city, drones, limits, spacing, is_free)
    else:
        world, starts, goals = yards(random, BARRIERS[kind], drones, limits, spacing, is_free)
    starts, goals = starts.round(4), goals.round(4)
    step = {"to": goals[0].tolist()} if is_free else {"goals": goals.tolist()}
    fleet = {"at": starts[0].tolist(), "offsets": (starts - starts[0]).round(4).tolist()}
    mission = {"world": world, "limits": limits, "fleet": fleet, "steps": [{"fly": step}]}
    return f"{kind}, {drones} drones, {'free' if is_free else 'own'} goals", mission, goals


def yards(random, barrier, drones, limits, spacing, is_free):
    """A block of drones crosses a barrier. With goals of their own, some may come the other way."""
    is_plane = barrier is not movers and drones <= 200 and random.random() < 0.4
    wide = SPREAD * (limits["separation"] + 2 * ROOM)
    layers = 1 if is_plane else int(random.integers(1, 3))
    side = int(np.ceil(np.sqrt(drones / layers)))
    cells = (
        np.argwhere(np.ones((side, side, layers)))[:drones]
        - (np.array([side, side, layers]) - 1) / 2
    )
    turn = random.uniform(0, np.pi / 2)
    rotation = np.array(
        [[np.cos(turn), np.sin(turn), 0], [-np.sin(turn), np.cos(turn), 0], [0, 0, 1]]
    )
    block = cells * spacing * [1, 1, limits["downwash"]] @ rotation
    radius = (side / np.sqrt(2) + 2) * wide + limits["clearance"]
    lane = 2 * (limits["clearance"] + ROOM) + random.uniform(0.1, 0.9) * limits["separation"]
    world, length, half = barrier(random, lane, radius)
    west, east = (block + np.array([x, 0, MIDDLE]) for x in (-radius, length + radius))
    bottom, top = (MIDDLE - 2 * ROOM, MIDDLE + 2 * ROOM) if is_plane else (0, CEILING)
    world["bounds"] = np.round(
        [[-2 * radius, -half, bottom], [length + 2 * radius, half, top]], 4
    ).tolist()
    if is_free:
        return world, west, east
    is_back = (random.random(drones) < random.choice([0, 0.5]))[:, None]
    order = random.permutation(drones)
    return world, np.where(is_back, east, west), np.where(is_back, west[order], east[order])


def box(lower, upper):
    return {"box": {"min": np.round(lower, 4).tolist(), "max": np.round(upper, 4).tolist()}}


def window(random, lane, half):
    """A square hole for one drone, in a wall that may be as thick as a tunnel."""
    depth, y = random.choice([0.2, random.uniform(1, 15)]), random.uniform(-0.5, 0.5) * half
    z = MIDDLE + random.uniform(-0.03, 0.03)
    obstacles = [
        box([0, -half, 0], [depth, y - lane / 2, CEILING]),
        box([0, y + lane / 2, 0], [depth, half, CEILING]),
        box([0, y - lane / 2, 0], [depth, y + lane / 2, z - lane / 2]),
        box([0, y - lane / 2, z + lane / 2], [depth, y + lane / 2, CEILING]),
    ]
    return {"obstacles": obstacles}, depth, half


def bent_lane(random, lane, half):
    """An alley one drone wide, of three stretches that run askew."""
    xs = np.cumsum([0, *random.uniform(8, 20, 3)])
    ys = np.cumsum(random.uniform(-1, 1, 4) * min(half / 6, 5))
    widening = np.hypot(1, np.abs(np.diff(ys) / np.diff(xs)).max())
    obstacles = []
    for sign in (-1, 1):
        edge = np.column_stack([xs, ys + sign * widening * lane / 2])
        outline = np.vstack([edge, [xs[-1], sign * half], [0, sign * half]])
        obstacles.append({"prism": {"outline": outline.round(4).tolist(), "top": CEILING}})
    return {"obstacles": obstacles}, xs[-1], half


def maze(random, lane, half):
    """The corridors of a random spanning tree, with one door to each yard."""
    corridor, wall = lane * random.choice([1, 1, 2.5]), random.uniform(0.3, 3)
    columns, rows = random.integers(3, 8, 2)
    cells = np.arange(columns * rows).reshape(columns, rows)
    pairs = np.hstack(
        [[cells[:-1].ravel(), cells[1:].ravel()], [cells[:, :-1].ravel(), cells[:, 1:].ravel()]]
    )
    weights = coo_array((random.uniform(1, 2, pairs.shape[1]), tuple(pairs)), (cells.size,) * 2)
    is_open = np.zeros((2 * columns + 1, 2 * rows + 1), bool)
    is_open[1::2, 1::2] = True
    a, b = (np.array(np.divmod(end, rows)) for end in minimum_spanning_tree(weights).nonzero())
    is_open[tuple(a + b + 1)] = True
    is_open[[0, -1], 2 * random.integers(rows, size=2) + 1] = True
    xs, ys = (np.cumsum([0, *np.resize([wall, corridor], count)]) for count in is_open.shape)
    half = max(half, ys[-1] / 2)
    ys -= ys[-1] / 2
    ys[[0, -1]] = -half, half
    walls = [
        box([xs[i], ys[j], 0], [xs[i + 1], ys[j + 1], CEILING]) for i, j in np.argwhere(~is_open)
    ]
    return {"obstacles": walls}, xs[-1], half


def movers(random, lane, half):
    """Balls that patrol between the yards. They leave a lane at the side or at the top."""
    length, moving = random.uniform(40, 150), []
    lower, upper = np.array([lane, -half, FLOOR]), np.array([length - lane, half, CEILING])
    upper[random.integers(1, 3)] -= lane
    for _ in range(random.integers(3, 40)):
        radius = random.uniform(0.5, 3)
        a, b = random.uniform(lower + radius, upper - radius, (2, 3)).round(3).tolist()
        seconds = round(float(np.linalg.norm(np.subtract(a, b)) / random.uniform(1, 8)) + 1, 2)
        track = [{"time": lap * seconds, "at": at} for lap, at in enumerate([a, b, list(a)])]
        moving.append({"sphere": {"radius": round(radius, 3), "repeat": True, "track": track}})
    return {"moving": moving}, length, half


BARRIERS = {"window": window, "lane": bent_lane, "maze": maze, "movers": movers}


@cache
def street_distances(city):
    """For each cell of a raster, the least distance to a building in the three layers."""
    world = skeinway.load_world(city, bounds=CITY)
    axes = (np.arange(low, high + RASTER, RASTER) for low, high in np.transpose(CITY)[:2])
    x, y = np.meshgrid(*axes, indexing="ij")
    layers = (np.stack([x, y, np.full_like(x, z)], axis=-1) for z in (5, 7.5, 10, 12.5, 15))
    return np.min([world.distances(layer) for layer in layers], axis=0)


def streets(random, city, drones, limits, spacing, is_free):
    """A crowd that goes to another place or, with goals of their own, drones from all over."""
    # Every point of a cell, from 5 to 15 m up, is within this of one that was measured.
    doubt = np.linalg.norm([RASTER / 2, RASTER / 2, 1.25])
    labels, _ = ndimage.label(street_distances(city) > limits["clearance"] + ROOM + doubt)
    is_street = labels == np.bincount(labels[labels > 0]).argmax()
    is_street[[0, -1]] = is_street[:, [0, -1]] = False
    corner = np.array(CITY[0][:2])

    def in_street(points):
        cells = np.rint((points - corner) / RASTER).astype(int)
        return is_street[tuple(np.clip(cells, 0, np.array(is_street.shape) - 1).T)]

    here, there = corner + RASTER * random.choice(np.argwhere(is_street), 2)
    reach = int(1400 / spacing)
    steps = spacing * (np.argwhere(np.ones((2 * reach + 1,) * 2)) - reach)
    steps = steps[np.argsort(np.hypot(*steps.T), kind="stable")]
    if is_free:
        steps = steps[in_street(here + steps) & in_street(there + steps)][:drones]
        starts, goals = here + steps, there + steps
    else:
        starts, goals = (at + steps[in_street(at + steps)] for at in (here, there))
        among = min(len(starts), len(goals)) if random.random() < 0.5 else drones
        starts, goals = (at[random.choice(among, drones, replace=False)] for at in (starts, goals))
    world = {"bounds": CITY, "maps": [str(city)]}
    return world, np.insert(starts, 2, 15, axis=1), np.insert(goals, 2, 5, axis=1)
