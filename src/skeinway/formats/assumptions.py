"""What each count in a world's `assumptions` means."""

from collections.abc import Mapping

MEANINGS = {
    "heights_from_floors": "Buildings given 4 m a floor and a roof: {}.",
    "default_heights": "Buildings given the 'default_height': {}.",
    "infinite_heights": "Buildings with no height, so endlessly tall: {}. See 'default_height'.",
    "unreadable_heights": "Heights that cannot be read, and count as missing: {}.",
    "bases_from_floors": "Raised parts given 2.5 m for each floor beneath them: {}.",
    "repaired_outlines": "Outlines that were repaired: {}.",
    "skipped_non_polygons": "Points and lines left out: {}.",
    "unnamed_systems": "Maps that name no coordinate system, moved near 0: {}. See 'crs'.",
    "heights_in_map_units": "Maps with heights taken in the unit of x and y: {}. See 'z_scale'.",
    "ground_at_lowest_level": "The ground is flat, at the maps' lowest level. See 'ground'.",
    "rasters_read_as_terrain": "Rasters read as bare ground: {}. See 'kind'.",
    "rasters_read_as_surface": "Rasters read as roofs and treetops: {}. See 'kind'.",
    "rasters_read_as_heights": "Rasters read as heights above the ground: {}. See 'kind'.",
    "blocked_cells": "Cells with no data, blocked at every height: {}.",
    "filled_cells": "Cells with no point, as high as the highest beside them: {}.",
    "filled_ground_cells": "Cells with no ground surface, taken as level with the nearest: {}.",
    "noise_points": "Points left out as noise, withheld or not finite: {}.",
    "coarsened_maps": "Grids too fine to keep, whose cells were pooled by their highest: {}.",
    "resampled_maps": "Grids that bend in metres, and were resampled: {}.",
    "meshes_with_y_up": "Meshes taken to have y up: {}. See 'up'.",
    "meshes_with_z_up": "Meshes taken to have z up: {}. See 'up'.",
    "meshes_read_as_solid": "Meshes taken to be solid beneath their faces: {}. See 'kind'.",
    "meshes_read_as_shell": "Meshes that face inwards, read as thin walls: {}. See 'kind'.",
    "faces_below_ground": "Faces beneath z = 0, where no drone flies: {}. See 'ground'.",
}


def described(assumptions: Mapping[str, int]) -> list[str]:
    """A sentence for each, with the option that would settle it."""
    return [MEANINGS[name].format(f"{count:,}") for name, count in assumptions.items()]
