# Five drones cross a harbour, past a ferry, a cable car that goes to and fro, and a balloon.
world:
  bounds: [[-20, -30, 0], [150, 70, 30]]
  obstacles:
    - cylinder: {base: [95, -18, 0], radius: 1.5, height: 24, name: the south pylon}
    - cylinder: {base: [95, 62, 0], radius: 1.5, height: 24, name: the north pylon}
    - box: {min: [18, 28, 0], max: [34, 46, 14], name: the warehouse}
  moving:
    - box:
        name: the ferry
        size: [10, 30, 16]
        clearance: 4
        track: [{time: 0, at: [55, -35, 0]}, {time: 45, at: [55, 90, 0]}]
    - cylinder:
        name: the cable car
        radius: 2.5
        height: 7
        repeat: true
        track:
          - {time: 0, at: [95, -12, 9]}
          - {time: 25, at: [95, 56, 9]}
          - {time: 30, at: [95, 56, 9]}  # It stands for five seconds.
          - {time: 55, at: [95, -12, 9]}
    - sphere:
        name: the balloon
        radius: 4
        track: [{time: 0, at: [150, 44, 13]}, {time: 80, at: [-20, -5, 11]}]
limits: {clearance: 2, separation: 3, speed: 6}
fleet: {at: [0, 0, 0], count: 5, shape: triangle, spacing: 4}
steps:
  - takeoff: {height: 10}
  - fly: {to: [130, 35, 12]}
  - hold: {seconds: 5}
  - land: {}
