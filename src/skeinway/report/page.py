"""The report: one HTML file that needs nothing else."""

import base64
import html
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np

from skeinway.core.arrays import Floats
from skeinway.formats.flights.show.setup import show_setup
from skeinway.formats.maps.assumptions import described
from skeinway.report.charts import Chart, charts
from skeinway.report.json_arrays import packed, packed_colours, packed_positions
from skeinway.report.key_figures import (
    clock,
    headline,
    key_figures,
    optional_figures,
    outcome,
    unchecked_limits,
    vehicle_note,
    violation_groups,
)
from skeinway.report.playback_samples import PlaybackSamples, highlights, sample
from skeinway.report.report_data import ReportData
from skeinway.report.scene.moving_shapes import bodies_of, count_bodies
from skeinway.report.scene.obstacle_shapes import ObstacleShapes, blocks_of, tilt
from skeinway.report.scene.terrain_mesh import shades
from skeinway.verify.firmware.launch import NOT_LAUNCHABLE

_WEB = files("skeinway.report") / "web"
_THREE = files("skeinway.report") / "three"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("skeinway.report", "web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)
_FINE_SAMPLES = 200_000
"""Up to this many frames times drones, positions keep millimetres; beyond it, centimetres."""
_MOST_TRAFFIC_SAMPLES = 2_000_000


def page(subject: ReportData) -> bytes:
    frames = sample(subject.flight)
    blocks = blocks_of(subject.world, frames.positions)
    plots = charts(subject, frames)
    setup = show_setup(subject.flight, subject.world)
    fault = setup and setup.fault and NOT_LAUNCHABLE.format(setup.fault)
    text = _TEMPLATES.get_template("page.html").render(
        subject=subject,
        caution=subject.caution or fault,
        setup=None if subject.caution or fault else setup,
        outcome=outcome(subject.verdict),
        unchecked=unchecked_limits(subject.verdict),
        vehicle=vehicle_note(subject.verdict),
        headline=headline(subject.verdict),
        figures=key_figures(subject.verdict) + optional_figures(subject.verdict),
        groups=violation_groups(subject.verdict),
        assumed=described(subject.world.assumptions if subject.world else {}),
        maps=subject.world.map_summaries if subject.world else (),
        charts=plots,
        blocks=blocks,
        duration=float(frames.times[-1]),
        grid_cell=frames.grid_cell,
        clock=clock,
        licence=(_THREE / "LICENSE").read_text("utf-8"),
        modules={"imports": _modules()},
        data=_data(subject, frames, blocks, plots),
    )
    return text.encode(errors="replace")  # A file's name need not be valid Unicode.


def inline_frame(subject: ReportData) -> str:
    """The report inside an element, for a page that is not ours, such as a notebook."""
    return (
        '<iframe sandbox="allow-scripts" title="Flight report" '
        'style="width: 100%; height: 780px; border: 0" '
        f'srcdoc="{html.escape(page(subject).decode())}"></iframe>'
    )


def _modules() -> dict[str, str]:
    """An import map that holds every script, so that they stay modules within one file."""
    sources = {f"report/{file.name}": file for file in _WEB.iterdir() if file.name.endswith(".js")}
    sources["three"] = _THREE / "three.min.js"
    return {
        name: "data:text/javascript;base64," + base64.b64encode(file.read_bytes()).decode()
        for name, file in sorted(sources.items())
    }


def _data(
    subject: ReportData, frames: PlaybackSamples, blocks: ObstacleShapes, plots: list[Chart]
) -> dict[str, Any]:
    flight, verdict = subject.flight, subject.verdict
    # The browser computes in 32 bits, so the scene is drawn about a point near the flight.
    base = subject.terrain.under(frames.positions[:, 0]).min()
    centre = np.append(frames.positions[0, :, :2].mean(axis=0).round(), base)
    ground, meshes, _ = blocks.surfaces
    quantum = 0.001 if len(frames.times) * flight.drones <= _FINE_SAMPLES else 0.01
    return {
        "names": flight.names,
        "duration": float(frames.times[-1]),
        "frames": len(frames.times),
        "opening": float(frames.times[highlights(frames, subject.world)[0]]),
        "centre": centre.tolist(),
        "gap": frames.gap(verdict.limits.separation),
        "gridCell": frames.grid_cell,
        "isTimed": flight.timed,
        "isLit": frames.is_lit,
        "tilt": tilt(frames, blocks),
        "isBuiltUp": blocks.is_built_up,
        "positions": packed_positions(frames.positions - centre, quantum),
        "colours": packed_colours(frames.colours),
        "routes": [packed(route - centre, "float32") for route in subject.routes],
        "blocks": {
            "corners": packed(blocks.corners - centre[:2], "float32"),
            "first": packed(blocks.first, "uint32"),
            "walled": packed(blocks.walled, "uint8"),
            "heights": packed(blocks.heights - base, "float32"),
            "brightness": packed(blocks.brightness, "float32"),
            "endless": packed(blocks.endless, "uint8"),
        },
        "zones": [
            {
                "faces": packed(zone.faces - centre, "float32"),
                "edges": packed(zone.edges - centre, "float32"),
                "colour": zone.colour,
                "opacity": zone.opacity,
            }
            for zone in blocks.zones
        ],
        "ground": _triangle_data(ground - centre),
        "meshes": _triangle_data(meshes - centre),
        "traffic": _traffic_data(subject, frames, centre),
        "charts": [_chart_data(chart) for chart in plots if chart.lines],
        "violations": [
            {"drones": each.drones, "time": each.time_s, "start": each.start_s, "end": each.end_s}
            for each in verdict.violations
        ],
    }


def _traffic_data(subject: ReportData, frames: PlaybackSamples, centre: Floats) -> dict[str, Any]:
    count = count_bodies(subject.world)
    instants = max(min(len(frames.times), _MOST_TRAFFIC_SAMPLES // max(count, 1)), 2)
    bodies = bodies_of(subject.world, np.linspace(0, frames.times[-1], instants), frames.positions)
    return {
        "shapes": list(map(_triangle_data, bodies.shapes)),
        "count": count,
        "frames": instants,
        "positions": packed_positions(bodies.places - centre, 0.01),
    }


def _triangle_data(triangles: Floats) -> dict[str, Any]:
    """A shade for each corner."""
    lit = np.repeat(shades(triangles), 3)
    return {"triangles": packed(triangles, "float32"), "shades": packed(lit, "float32")}


def _chart_data(chart: Chart) -> dict[str, Any]:
    return {
        "unit": chart.unit,
        "range": chart.range,
        "limits": chart.limits,
        "knee": chart.knee,
        "breaches": chart.breaches,
        "lines": [
            {"label": line.label, "limit": line.limit, "values": packed(line.values, "float32")}
            for line in chart.lines
        ],
    }
