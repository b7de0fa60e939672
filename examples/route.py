"""Find a route with each planner that needs no training."""

import skeinway
from skeinway import Box, Cylinder

world = skeinway.World(
    [Box((18, 0, 0), (22, 28, 20)), Cylinder((40, 28, 0), radius=6, height=20)],
    bounds=[(0, 0, 0), (60, 40, 20)],
)
for planner in ("learned", "search", "astar"):
    route = skeinway.find_route(world, (4, 6, 5), (56, 34, 6), clearance=1.5, planner=planner)
    print(f"{planner:8} {route.length:.2f} m through {len(route.points)} points")
