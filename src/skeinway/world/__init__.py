"""Obstacles, exact distance queries, and the lattice that planners see."""
