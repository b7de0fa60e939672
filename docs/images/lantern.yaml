# The mission in the README's picture: a globe of 600 drones crosses a district of towers.
world:
  bounds: [[-90, -110, 0], [350, 130, 130]]
  obstacles:
    - cylinder: {base: [120, 4, 0], radius: 11, height: 130}
    - cylinder: {base: [232, 92, 0], radius: 13, height: 96}
    - box: {min: [40, 70, 0], max: [72, 100, 62]}
    - box: {min: [84, 84, 0], max: [108, 116, 88]}
    - box: {min: [150, 78, 0], max: [196, 112, 44]}
    - box: {min: [270, 70, 0], max: [312, 104, 34]}
    - box: {min: [64, -52, 0], max: [104, -24, 14]}
    - prism: {outline: [[170, -44], [226, -52], [230, -22], [196, -18], [194, 4], [172, 2]], top: 18}
limits: {clearance: 4, climb: 3, ceiling: 130}
fleet: {at: [0, 0, 0], count: 600, shape: grid, spacing: 2, color: navy}
steps:
  - takeoff: {height: 10}
  - form:
      shape: sphere
      at: [0, 0, 68]
      spacing: 5
      gradient: {colors: [deepskyblue, magenta, gold], along: z}
  - fly: {to: [270, 0, 68]}
  - spin: {degrees: 90}
  - land: {color: navy}
