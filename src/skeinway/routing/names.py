"""The planners' names, apart from their code so that naming one imports nothing."""

TRAINED_HERE = ("rndqn", "ddqn", "dqn", "tuned")
"""The agents that are trained on the world that they plan in."""
PLANNERS = ("auto", "learned", *TRAINED_HERE, "search", "astar")
