world:
  bounds: [[0, 0, 0], [30, 12, 6]]
  obstacles: [{box: {min: [12, 0, 0], max: [14, 6, 6]}}]
limits: {clearance: 0.5}
fleet: {at: [2, 2, 4]}
steps: [{fly: {to: [26, 2, 4]}}]
