"""Obstacles as convex pieces, and exact distances to them."""
