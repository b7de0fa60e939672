"""From a vector map's features to buildings, obstacles, zones and water."""
