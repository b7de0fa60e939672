"""A Skybrush show as its firmware flies it and its ground station sets it up."""
