"""Readers of vector maps. Each gives features."""
