"""What was read of a map, and what each count in a world's `assumptions` means, in words."""

import math
from collections.abc import Mapping

from skeinway.formats.maps.layer import Layer, MapFile
from skeinway.formats.maps.vector.vocabulary import OBSTACLES

MEANINGS = {
    "infinite_heights": "Buildings with no height, so endlessly tall: {}. See 'default_height'.",
    "floor_counts_only": "Buildings with only a floor count, so flown round: {}. "
    "See 'floor_height'.",
    "contradicted_heights": "Buildings too low for their floor count, so flown round: {}. "
    "See 'floor_height'.",
    "unreadable_heights": "Features with a height that cannot be read, so flown round: {}.",
    "unread_key": "Features whose height may be under the unread key '{name}', so flown round: {}. "
    "See 'height_key'.",
    "heights_from_floors": "Buildings given the 'floor_height' for each floor and the roof: {}.",
    "default_heights": "Buildings given the 'default_height': {}.",
    "no_height": "{plural} with no height, so {blocked}: {}. "
    "See 'obstacle_heights: {{{name}: M}}'.",
    "given_height": "{plural} given their 'obstacle_heights': {}.",
    "rooftop_obstacles": "Obstacles on a roof, so flown round: {}.",
    "unlabelled_areas": "Areas that do not say what they are, read as buildings: {}. See 'kind'.",
    "heights_in_either_unit": "Maps whose heights may be metres or the unit of x and y, read the "
    "stricter way: {}. See 'height_unit'.",
    "unknown_sea_level": "Limits above the sea, at a site of unknown elevation, taken as the "
    "ground for a floor and as endless for a top: {}. See 'ground'.",
    "ellipsoidal_limits": "Limits above the ellipsoid, made stricter by up to 107 m: {}.",
    "ambiguous_ceilings": "No-fly zones whose ceiling may be an FAA limit, so blocked at every "
    "height: {}. See 'kind'.",
    "polygons_as_fences": "Mission Planner polygons read as keep-in fences: {}. See 'kind'.",
    "cut_waters": "Waters whose shore the export cut short, closed by its hull: {}.",
    "repaired_outlines": "Outlines that were repaired: {}.",
    "unnamed_systems": "Maps that name no coordinate system, moved near 0: {}. See 'crs'.",
    "ground_at_lowest_level": "The ground is flat, at the maps' lowest level. See 'ground'.",
    "rasters_read_as_terrain": "Rasters read as bare ground: {}. See 'kind'.",
    "rasters_read_as_surface": "Rasters read as roofs and treetops: {}. See 'kind'.",
    "rasters_read_as_heights": "Rasters read as heights above the ground: {}. See 'kind'.",
    "rasters_read_as_either": "Rasters read as ground that may hold roofs and forest, so that the "
    "ceiling counts from at least 60 m beneath them: {}. See 'kind'.",
    "zeros_as_no_data": "Cells of 0 far beneath their neighbours, so unknown: {}. See 'nodata'.",
    "endless_walls": "Floor plans whose walls are endlessly tall: {}. See 'height'.",
    "pixels_as_metres": "Images shown at 1 m a pixel: {}. To fly in one, give its 'scale'.",
    "obstacles_from_zero": "Obstacles at z = 0 that also stand on the ground: {}. See 'on_ground'.",
    "blocked_cells": "Cells with no data, blocked at every height: {}.",
    "filled_cells": "Cells with no point, as high as the highest beside them: {}.",
    "filled_ground_cells": "Cells with no ground surface, taken as level with the nearest: {}.",
    "noise_points": "Points left out as noise, withheld or not finite: {}.",
    "coarsened_maps": "Grids too fine to keep, whose cells were pooled by their highest: {}.",
    "resampled_maps": "Grids that bend in metres, and were resampled: {}.",
    "meshes_read_as_solid": "Meshes taken to be solid beneath their faces: {}. See 'kind'.",
    "meshes_read_as_shell": "Meshes that face inwards, read as thin walls: {}. See 'kind'.",
    "clouds_beside_faces": "Point clouds left out of a file that also has faces: {}.",
    "faces_below_ground": "Faces beneath z = 0, where no drone flies: {}. See 'ground'.",
}


def described(assumptions: Mapping[str, int]) -> list[str]:
    """A sentence for each, with the option that would settle it."""
    return [_sentence(key, count) for key, count in assumptions.items()]


def _sentence(key: str, count: int) -> str:
    """After a colon in the key stands the name of a map's key or of a class of obstacles."""
    meaning, _, name = key.partition(":")
    words = {"name": name}
    if obstacle := OBSTACLES.get(name):
        is_endless = math.isinf(obstacle.tallest)
        words["plural"] = obstacle.plural.capitalize()
        words["blocked"] = "flown round" if is_endless else f"blocked up to {obstacle.tallest:g} m"
    return MEANINGS[meaning].format(f"{count:,}", **words)


def counted(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{name}: {count:,}" for name, count in counts.items() if count)


def summary_of(file: MapFile, layer: Layer) -> str:
    """A sentence or two for the report."""
    named = f"{file.path.name} ({layer.format})" if layer.format else file.path.name
    where = ", near the mission only" if layer.part else ""
    text = f"{named} was read as {layer.kind}{where}"
    text += f" ({counted(layer.counts)})." if any(layer.counts.values()) else "."
    return text + (f" Taken as harmless: {counted(layer.harmless)}." if layer.harmless else "")
