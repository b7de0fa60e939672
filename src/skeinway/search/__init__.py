"""Searches over the lattice and over adaptive cells."""
