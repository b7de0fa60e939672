"""skeinway map."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from skeinway.cli.flight_options import AsJson, Options, location, with_options
from skeinway.core.errors import InputError

_MOST_ZONES = 20
_KINDS = (
    "buildings, obstacles, no-fly, keep-in or water; terrain, surface or heights; solid or shell."
)
_IGNORED = "A harmless feature's name, id, layer or KEY=VALUE; or unknown. May be repeated."
_MAP_OPTIONS: Options = {
    "kind": (str, "NAME", _KINDS),
    "crs": (str, "CODE", "The coordinate system, as EPSG:32632."),
    "up": (str, "y|z", "The axis that is up."),
    "scale": (float, "M", "The file's unit."),
    "z_scale": (float, "M", "The unit of its heights."),
    "offset": (str, "X,Y,Z", "Added to its coordinates."),
    "cell": (float, "M", "The side of its cells."),
    "ground": (float, "M", "Its flat ground's height."),
    "default_height": (float, "M", "Of a building that has none."),
    "height_key": (str, "KEY", "The property that holds a height."),
    "height_unit": (str, "m|ft", "Of heights that name no unit."),
    "floor_height": (float, "M", "What a building's floor measures."),
    "obstacle_heights": (str, "CLASS=M,...", "Of obstacles that have none: tree=25,fence=3."),
    "ignore": (list[str], "NAME", _IGNORED),
    "clearance": (float, "M", "Its own clearance."),
    "height": (float, "M", "Of a floor plan's walls."),
    "nodata": (float, "N", "A raster's void value."),
}


@with_options(_MAP_OPTIONS)
def show_map(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Maps that combine, or one mission.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE.png", help="Draw it from above."),
    ] = None,
    origin: Annotated[str | None, typer.Option(metavar="LAT,LON", help="Where x = y = 0.")] = None,
    radius: Annotated[
        float | None,
        typer.Option(metavar="M", min=1, max=1e5, help="Read a large map only this far from 0."),
    ] = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Describe maps: what was read as what, their extent, and all that was assumed."""
    from skeinway.formats.io.files import write_atomically
    from skeinway.mission.map_summary import summarise_maps

    if output is not None and output.suffix.lower() != ".png":
        raise InputError(f"The picture '{output}' must end in .png.")
    options = {name: value for name, value in flags.items() if value is not None}
    for name, parse in (("offset", _offset), ("obstacle_heights", _heights)):
        if name in options:
            options[name] = parse(options[name])
    world, facts = summarise_maps(
        files, None if origin is None else location(origin), options, radius
    )
    if output is not None:
        from skeinway.report.plan_view import plan_view

        write_atomically(output, plan_view(world, ", ".join(file.name for file in files)))
    print(json.dumps(facts) if as_json else "\n".join(_lines(facts, output)))


def _offset(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"--offset takes numbers such as 10,0,-2.5, not '{text}'.") from None


def _heights(text: str) -> dict[str, float]:
    try:
        pairs = [part.split("=") for part in text.split(",")]
        return {name.strip(): float(metres) for name, metres in pairs}
    except ValueError:
        raise InputError(
            f"--obstacle-heights takes classes and metres such as tree=25,fence=3, not '{text}'."
        ) from None


def _lines(facts: dict[str, Any], output: Path | None) -> list[str]:
    from skeinway.formats.maps.assumptions import counted, described

    lines = []
    for each in facts["maps"]:
        named = f"{each['file']} ({each['format']})" if each["format"] else each["file"]
        lines.append(f"{named}, read as {each['kind']}" + each["read_in_part"] * ", in part")
        lines += [f"  {name}: {count:,}" for name, count in each["counts"].items()]
        lines += [f"  taken as harmless: {counted(each['harmless'])}"] if each["harmless"] else []
        unit = each["height_unit_m"]
        heights = f"; heights in units of {unit:.6g} m" if unit != 1 else ""
        lines.append(f"  coordinates: {each['coordinate_system']}{heights}")
    rows = {name: text for name, text in _rows(facts).items() if text}
    lines += [f"{name:<11}{text}" for name, text in rows.items()]
    lines += _zone_lines(facts["zones"])
    assumed = described(facts["assumptions"])
    lines += (
        ["Assumed", *(f"  {each}" for each in assumed)] if assumed else ["Nothing was assumed."]
    )
    return lines + ([f"Wrote {output}."] if output else [])


def _zone_lines(zones: list[dict[str, Any]]) -> list[str]:
    lines = ["Zones and fences"] if zones else []
    for zone in zones[:_MOST_ZONES]:
        bottom, top = zone["z_m"]
        span = f"from z = {bottom:g} m up" if top is None else f"from z = {bottom:g} to {top:g} m"
        rule = "drones stay within it" if zone["kind"] == "keep-in fence" else f"blocked {span}"
        lines.append(f"  {zone['name']}: {rule}")
    more = len(zones) - _MOST_ZONES
    return lines + ([f"  and {more:,} more, which --json lists"] if more > 0 else [])


def _rows(facts: dict[str, Any]) -> dict[str, str]:
    rows = {"Origin": "none, so positions are in metres only", "Bounds": "none"}
    if origin := facts["origin"]:
        rows["Origin"] = f"lat {origin['lat']:.7f}, lon {origin['lon']:.7f}"
    if bounds := facts["bounds_m"]:
        rows["Bounds"] = ", ".join(
            f"{axis} {low:g} to {high:g} m"
            for axis, low, high in zip("xyz", *bounds, strict=True)
            if high is not None
        )
    if degrees := facts["bounds_degrees"]:
        rows[""] = "lat {south:.6f} to {north:.6f}, lon {west:.6f} to {east:.6f}".format(**degrees)
    lowest, highest = facts["ground_m"]
    rows["Ground"] = f"z {lowest:g} to {highest:g} m" if lowest < highest else "flat, at z = 0"
    if facts["elevation_m"] is not None:
        rows["Ground"] += f"; z = 0 is {facts['elevation_m']:g} m above the sea"
    rows["Obstacles"] = f"{facts['obstacles']:,}, in {facts['pieces']:,} convex pieces"
    if facts["highest_obstacle_m"] is not None:
        rows["Obstacles"] += f"; the highest top is at z = {facts['highest_obstacle_m']:g} m"
    return rows
