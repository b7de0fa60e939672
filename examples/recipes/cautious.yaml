# The tuned agent, which also pays the RNDQN paper's price for passing near an obstacle.
base: tuned
reward: [route_length, backtrack_penalty, repulsion]
rounds: 12
