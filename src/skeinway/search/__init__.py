"""Searches over the lattice."""
