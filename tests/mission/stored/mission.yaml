# Every key of version 0.1.0, in the spellings that its manual allows.
---
world:
  origin: &origin {lat: 47.3769, lon: 8.5417}
  bounds: [[-3e2, -300, 0], {lat: 47.38, lon: 8.546, alt: 140}]
  maps:
    - {file: buildings.geojson, kind: buildings, crs: local, default_height: 25, clearance: 3}
    - file: .\block.obj
      kind: shell
      up: y
      scale: 2
      z_scale: 3
      offset: [-150, 150, 0]
      cell: 1
      ground: 0
  obstacles:
    - box: &shed {name: NO, clearance: 2.5, min: [100, -100, 0], max: [110, -90, 8]}
    - box:
        <<: *shed
        name: !!str 12
        max: [104, -96, 1_2]
    - cylinder: {name: 'mast #1', clearance: 4, base: {<<: *origin, lat: 47.378, alt: 0}, radius: .5, height: 30}
    - prism: {name: 2027-01-02, clearance: 1, outline: [[-100, -100], [-90, -100], {lat: 47.3761, lon: 8.5404}], bottom: 5, top: 20}
    - no_fly: {name: "Zürich \u2708", clearance: 10, outline: [[0, -160], [80, -160], [80, -140]]}
    - no_fly: {at: {lat: 47.3755, lon: 8.544}, radius: 20, floor: 30, top: 90}
  keep_in: {name: site, at: [0, 0], radius: 280}
  moving:
    - sphere:
        name: balloon
        radius: 2
        <<: &round
          clearance: 4
          repeat: true
          track: [{time: -5, at: &start [200, 0, 12]}, {time: 15, at: [200, 40, 12]}, {time: 30, at: *start}]
    - box: {<<: [*round, {name: ferry}], size: [10, 30, 16]}
    - cylinder: {<<: *round, name: crane, repeat: False, radius: 3, height: 9}
    - prism: {<<: *round, name: barge, outline: [[0, 0], [6, 0], [3, 5]], height: 4}
    - show: {name: neighbours, clearance: 5, file: neighbours.npz, start: 20}
limits:
  clearance: 1.5
  separation: 2
  downwash: 1.25
  speed: 6
  climb: 2.5
  ascent: 3
  acceleration: 3.5
  acceleration_xy: 3
  acceleration_z: 2
  ceiling: 1e2
  min_altitude: 3
  pad_separation: 1.2
  endurance: 900
fleet:
  at: [0, 0, 0]
  count: 12
  shape: grid
  spacing: 4
  size: [16, 12]
  surplus: layers
  plane: horizontal
  facing: 170
  colors: &flag [red, '#ffd700', [0, 0, 255]]
steps:
  - takeoff: {height: 20, seconds: 20, fade: 2, name: lift-off, color: white}
  - form:
      text: 007
      font: DejaVuSans.ttf
      at: [0, 0, 50]
      facing: west
      until: 1:30
      gradient: {colors: *flag, along: x}
  - form: {shape: helix, turns: 2, spacing: 5, plane: vertical, colors: *flag}
  - form: {file: block.obj, up: y, size: 8, surplus: dark}
  - hold: {until: 150}
  - spin: {degrees: -180, until: "3:05.5"}
  - light: {color: [0, 128, 0], seconds: 3}
  - fly: {to: {<<: *origin, alt: 40}, keep_shape: TRUE, face_heading: true}
  - land: {pads: own}
planner: search
sensing: {range: 40, noise: 0.05, dropout: 0.1}
seed: 7
