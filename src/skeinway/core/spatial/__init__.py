"""Bounding volume hierarchies, and the searches that use them."""
