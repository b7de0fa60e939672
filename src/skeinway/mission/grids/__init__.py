"""Maps that become grids of heights in the world."""
