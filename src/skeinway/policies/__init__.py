"""The shipped and the cached weights, and the navigator that flies them."""
