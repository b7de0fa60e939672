# A light show of 200 drones, for an audience to the south. Metres; x is east, y north and z up.
world:
  bounds: [[-120, -80, 0], [120, 80, 120]]
limits: {separation: 3, speed: 8, climb: 3}
fleet: {at: [0, 0, 0], count: 200, shape: grid, spacing: 2, color: navy}
steps:
  - takeoff: {height: 10}
  - form:
      shape: sphere
      at: [0, 0, 55]
      spacing: 5
      gradient: {colors: [crimson, gold], along: z}
  - spin: {degrees: 180}
  - form: {shape: text, text: HELLO, at: [0, 0, 55], spacing: 4.5, color: cyan}
  - hold: {seconds: 8}
  - light: {color: magenta, fade: 3, seconds: 6}
  - land: {color: navy}
