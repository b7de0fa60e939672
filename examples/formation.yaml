# Six drones take off, cross a park of masts and pavilions in a triangle, and return to their pads.
world:
  bounds: [[-20, -20, 0], [140, 100, 30]]
  obstacles:
    - cylinder: {base: [32, 16, 0], radius: 5, height: 30}
    - cylinder: {base: [58, 48, 0], radius: 7, height: 30}
    - cylinder: {base: [96, 56, 0], radius: 4, height: 30}
    - box: {min: [14, 44, 0], max: [34, 62, 18]}
    - prism: {outline: [[72, 4], [104, 10], [100, 30], [88, 20], [70, 24]], top: 24}
limits: {clearance: 2, separation: 3, speed: 6}
fleet: {at: [0, 0, 0], count: 6, shape: triangle, spacing: 4}
steps:
  - takeoff: {height: 8}
  - fly: {to: [120, 80, 15], keep_shape: false}  # The followers flow round what is in their way.
  - land: {}
planner: learned
