"""Flying a trained policy, without JAX."""
