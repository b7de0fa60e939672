{base: rndqn, hidden: [8], environments: 8, batch: 8, capacity: 32, stretches_per_round: 10, rounds: 4}
