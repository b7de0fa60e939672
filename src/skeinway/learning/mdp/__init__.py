"""The Markov decision process: states, observations, rewards and tasks, in NumPy or JAX."""
