"""Deep Q-learning, in JAX and Optax."""
