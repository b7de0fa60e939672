# Ten drones cross a yard in a triangle, and return. Metres; x is east, y north and z up.
world:
  bounds: [[-30, -30, 0], [130, 90, 40]]
  # maps: [buildings.geojson]
  obstacles:
    - box: {min: [30, 0, 0], max: [45, 26, 40]}
    - cylinder: {base: [72, 50, 0], radius: 6, height: 40}
limits: {clearance: 2, separation: 3, speed: 6}
fleet: {at: [0, 0, 0], count: 10, shape: triangle, spacing: 4.5, color: deepskyblue}
steps:
  - takeoff: {height: 10}
  - fly: {to: [100, 60, 20], face_heading: true}
  - hold: {seconds: 5, color: gold}
  - land: {}
