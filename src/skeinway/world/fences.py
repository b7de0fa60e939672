"""The names of the solids that a keep-in fence is made of."""

FENCE = "the keep-in fence"
"""All that lies round it."""
FENCE_TOP = f"the top of {FENCE}"
FENCE_FLOOR = f"the floor of {FENCE}"
