# 5,000 drones, five shapes, over five minutes. The landing passes a mast, so it needs the multi-drone planner.
world:
  bounds: [[-600, -300, 0], [600, 600, 400]]
  obstacles:
    - cylinder: {base: [30, 170, 0], radius: 3, height: 100}
limits: {clearance: 5, ceiling: 400, climb: 3}
fleet: {at: [0, 0, 0], count: 5000, shape: grid, spacing: 1.5, color: navy}
steps:
  - takeoff: {height: 10}
  - form: {shape: sphere, at: [0, 0, 230], spacing: 4.5, gradient: {colors: [crimson, gold]}}
  - hold: {seconds: 10}
  - fly: {to: [0, 300, 230]}
  - form: {shape: cube, spacing: 4.5, color: lime}
  - spin: {degrees: 45}
  - form: {shape: text, text: SKEINWAY, size: [700, 160], spacing: 4.5, color: cyan}
  - hold: {seconds: 10}
  - form: {shape: helix, size: [250, 200, 250], spacing: 4.5, colors: [white, magenta]}
  - form: {shape: grid, size: [400, 250], at: [0, 300, 160], spacing: 4.5, color: orange}
  - land: {color: navy}
