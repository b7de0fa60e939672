"""Map layers into one world: georeferencing, elevation and zones."""
