"""Small flights whose every position is known."""

from dataclasses import replace

import numpy as np

import skeinway
from skeinway.core.curves import Curve
from skeinway.core.flights.lights import Cue, Lights
from skeinway.report.report_data import ReportData

AWKWARD = '</script><img src=x onerror="document.title=1"> & $\\nosuch$ {{ 7 * 7 }} é'


def moves(*stops):
    """A curve through (time, x, y, z) stops, at rest at each."""
    stops = np.array(stops, float)
    starts, ends = stops[:-1, 1:], stops[1:, 1:]
    return Curve(stops[:, 0], np.stack([starts, starts, ends, ends], axis=1))


def steady(*colours):
    return tuple(Lights(np.zeros(1), np.array([colour], np.uint8)) for colour in colours)


def subject_of(curves, world=None, limits=None, title="trial", names=None, **parts):
    flight = replace(skeinway.Flight.from_curves(curves, names), **parts)
    return ReportData(title, flight, skeinway.check(flight, world, limits), world)


def crossing(title="crossing", names=("red", "green", "parked"), cue="turn"):
    """Red flies east and green west. At 10 s they pass 1 m apart; at 20 s green turns blue."""
    curves = [
        moves((0, 980, 0, 10), (20, 1020, 0, 10), (30, 1020, 0, 20)),
        moves((0, 1020, 1, 10), (20, 980, 1, 10)),
        moves((0, 1000, -15, 0), (30, 1000, -15, 0)),
    ]
    red, dark = steady((255, 0, 0), (0, 0, 0))
    green = Lights(np.array([20.0, 21.0]), np.array([(0, 255, 0), (0, 0, 255)], np.uint8))
    world = skeinway.World([skeinway.Box((995, 10, 0), (1005, 20, 15))])
    cues = Cue("start", 0.0), Cue(cue, 20.0)
    return subject_of(curves, world, None, title, names, lights=(red, green, dark), cues=cues)
