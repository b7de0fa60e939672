"""The planners' names, apart from their code so that naming one imports nothing."""

TRAINED_HERE = ("rndqn", "ddqn", "dqn", "tuned")
"""The agents that are trained on the world that they plan in."""
BASELINES = ("rrt", "apf")
"""The planners that the papers compare their agents with. They use no lattice."""
PLANNERS = ("auto", "learned", *TRAINED_HERE, "search", "astar", *BASELINES)
