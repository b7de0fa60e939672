# One drone takes off, flies round a mast, and returns. Metres; x is east, y north and z up.
world:
  obstacles:
    - cylinder: {base: [30, 20, 0], radius: 4, height: 60}
limits: {clearance: 2, speed: 8, ceiling: 50}
fleet: {at: [0, 0, 0]}
steps:
  - takeoff: {height: 10}
  - fly: {to: [60, 40, 20]}
  - hold: {seconds: 5}
  - land: {}
