"""Grids of heights, and the scans and voxels that make them."""
