"""How grids are read, beyond the kinds that a user can name."""

UNSTATED = "terrain or surface"
"""A raster of which neither its name nor an option says what it holds."""
FLOOR_PLAN = "floor plan"
RASTERS = ("terrain", "surface", "heights", UNSTATED)
