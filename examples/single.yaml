# One drone crosses a yard. It starts and ends in the air, so this is a route, not a whole flight.
world:
  bounds: [[0, 0, 0], [60, 40, 20]]
  obstacles:
    - box: {min: [18, 0, 0], max: [22, 28, 20]}
    - box: {min: [38, 12, 0], max: [42, 40, 12]}
limits: {clearance: 1.5, speed: 5}
fleet: {at: [4, 6, 5]}
steps:
  - fly: {to: [56, 34, 6]}
