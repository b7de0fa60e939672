"""Fit the vehicle model to simulated flights, and measure its error on others.

    python -m benchmarks.firmware.fit PATH/TO/arducopter --logs DIR [--flights 36]
    python -m benchmarks.firmware.fit crazyflie --logs DIR [--flights 12]

Two flights in three are fitted. Logs are kept in DIR, and not flown again. The Crazyflie is
rotorpy's, from the `bench` extra. The constants go into `skeinway.verify.tracking.autopilots`.
"""

import argparse
import json
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

import skeinway
from benchmarks.firmware.manoeuvres import ORIGIN, manoeuvres
from skeinway.core.flights.arrays import arrays_of
from skeinway.formats.flights.show.skyc import decode_skyc, encode_skyc
from skeinway.verify.tracking.autopilots import FITTED, FittedAutopilot, model_of
from skeinway.verify.tracking.controller import STEP, Airframe
from skeinway.verify.tracking.prediction import firmware_stages, predict
from skeinway.verify.tracking.simulation import SAMPLE, Samples, Schedule, sample_curve, simulate

RECKLESS = 6
"""Further flights, which ask for up to twice the acceleration."""


class Log(NamedTuple):
    vehicle: skeinway.Vehicle
    flight: skeinway.Flight
    true: np.ndarray
    """(sample, 3), every SAMPLE seconds from 0."""

    @classmethod
    def load(cls, file):
        with np.load(file) as arrays:
            vehicle = skeinway.Vehicle(**json.loads(arrays["vehicle"].item()))
            flight = decode_skyc(arrays["show"].tobytes(), file.name)
            return cls(vehicle, flight, np.cumsum(arrays["steps_cm"], axis=0) / 100)

    def errors(self):
        """At each sample, the prediction's error and the margin that it claims."""
        prediction = predict(self.flight, self.vehicle, np.zeros((2, 1)))
        times = SAMPLE * np.arange(len(self.true))
        errors = np.linalg.norm(prediction.flight.sample(0, times) - self.true, axis=1)
        return errors, np.array([prediction.off_position.at(0, time) for time in times])


def record(program, seed, file, excess):
    """Every second ArduCopter is tuned, and one in three feeds the acceleration forward."""
    if program == "crazyflie":
        from benchmarks.firmware.crazyflie import fly_crazyflie

        vehicle = skeinway.load_vehicle(program)
        flight = manoeuvres(seed, vehicle, excess)
        (show,) = encode_skyc(flight, skeinway.Limits(), file.stem)
        times, true = fly_crazyflie(decode_skyc(show, file.name))
    else:
        from benchmarks.firmware.show_flight import fly_drone
        from benchmarks.firmware.simulator import TUNINGS

        tuning, is_fed = list(TUNINGS)[seed % 2], seed % 6 > 3
        vehicle = skeinway.load_vehicle(tuning, feedforward=is_fed)
        flight = manoeuvres(seed, vehicle, excess)
        (show,) = encode_skyc(flight, skeinway.Limits(), file.stem)
        parameters = TUNINGS[tuning] | {"SHOW_CTRL_MODE": 3 if is_fed else 1}
        flown = fly_drone(program, show, 0, parameters, flight.duration)
        times, true = flown.times, flown.local(ORIGIN.lat, ORIGIN.lon)
    save(file, vehicle, show, times, true)


def save(file, vehicle, show, times, true):
    samples = np.arange(0.0, times[-1], SAMPLE)
    centimetres = np.column_stack([np.interp(samples, times, axis) for axis in true.T]) * 100
    steps = np.diff(centimetres.round(), axis=0, prepend=0).astype(np.int16)
    figures = json.dumps(vehicle.as_dict())
    np.savez_compressed(file, vehicle=figures, show=np.frombuffer(show, np.uint8), steps_cm=steps)


def misses(autopilot, log):
    """The model's samples less the true ones. It leaves out the cubics, which are not smooth."""
    flown, vehicle = Samples.empty(len(log.true)), log.vehicle
    (takeoff,), (landing,) = firmware_stages(log.flight, vehicle, np.ones((2, 1), bool))
    liftoff = takeoff + vehicle.spool_time - autopilot.liftoff_lead
    sample_curve(arrays_of(log.flight), 0, autopilot.lead, flown.commands)
    schedule = Schedule(0.0, -math.inf if math.isnan(liftoff) else liftoff, landing)
    simulate(model_of(vehicle, autopilot), schedule, *flown)
    return (flown.positions - log.true).ravel()


def fit(logs, start):
    count = len(Airframe._fields)

    def autopilot(x):
        x = x.tolist()
        return FittedAutopilot(Airframe(*x[:count]), Airframe(*x[count:-2]), start.error, *x[-2:])

    def residuals(x):
        return np.concatenate([misses(autopilot(x), log) for log in logs])

    def jacobian(x):
        steps = np.diag([0.003] * (len(x) - 1) + [STEP])  # The lift-off moves by whole steps.
        return np.transpose([(residuals(x + h) - residuals(x - h)) / (2 * h.sum()) for h in steps])

    x = np.array([*start.horizontal, *start.vertical, start.lead, start.liftoff_lead])
    found = least_squares(residuals, x + 1e-6, jacobian, bounds=(0, 100), max_nfev=40)
    return autopilot(found.x.round(3))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("program", help="the firmware's simulator, or the word crazyflie")
    parser.add_argument("--logs", type=Path, required=True)
    parser.add_argument("--flights", type=int, default=36)
    options = parser.parse_args()
    options.logs.mkdir(parents=True, exist_ok=True)
    files = [options.logs / f"{seed}.npz" for seed in range(options.flights + RECKLESS)]
    for seed, file in enumerate(files):
        if not file.exists():
            record(options.program, seed, file, 1.0 if seed < options.flights else 2.0)
    logs, split = [*map(Log.load, files)], 2 * options.flights // 3
    print(fit(logs[:split], FITTED[logs[0].vehicle.autopilot]))
    print("With the constants that are in the package:")
    parts = logs[:split], logs[split:-RECKLESS], logs[-RECKLESS:]
    for name, part in zip(("Fitted", "Not fitted", "Past the limits"), parts, strict=True):
        errors, margins = np.concatenate([log.errors() for log in part], axis=1)
        print(
            f"{name}: {len(part)} flights, {np.sqrt(np.mean(errors**2)):.3f} m rms, "
            f"{errors.max():.2f} m at worst, {np.mean(errors <= margins):.1%} of samples within "
            f"the margin, and none over {(errors - margins).max():.2f} m past it."
        )


if __name__ == "__main__":
    main()
