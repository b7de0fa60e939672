from dataclasses import replace

import numpy as np
import pytest

from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.flights.lights import Cue, Lights
from skeinway.core.limits import Limits
from skeinway.formats.flights.load import join_flights
from skeinway.formats.flights.show.light_programs import CAPACITY, decode_lights, encode_lights
from skeinway.formats.flights.show.skyc import decode_skyc, encode_skyc
from tests.verify.flights import fleet, hover

RED, BLUE, BLACK, WHITE = (255, 0, 0), (0, 0, 255), (0, 0, 0), (255, 255, 255)
VECTOR = "04 FF 00 00 64 08 00 00 FF C8 01 04 00 00 FF 01 00"


def lights(times, colours):
    return Lights(np.array(times, float), np.array(colours, np.uint8))


def shown(program, times):
    colours = decode_lights(bytes.fromhex(program), 20.0).at(np.array(times, float))
    return [tuple(colour) for colour in np.floor(colours + 0.5)]


def test_the_colours_are_those_of_the_skybrush_player():
    assert shown(VECTOR, [1, 3, 4, 8, 20]) == [RED, (191, 0, 64), (128, 0, 128), BLUE, BLUE]
    assert encode_lights(lights([2, 6], [RED, BLUE]), 6.0, "a") == bytes.fromhex(VECTOR)


@pytest.mark.parametrize(
    ("program", "colours"),
    [
        ("", [BLACK] * 4),
        ("02 32 01 14 01 07 32 05 09 32", [BLACK, WHITE, (9, 9, 9), (9, 9, 9)]),
        ("07 00 03 64 03 01 06 01 00 07 01", [WHITE, WHITE, BLACK, BLACK]),
        ("0B 32 0A 32 09 14 32", [(128, 128, 128), (128, 128, 128), (10, 10, 10), (20, 20, 20)]),
        ("0C 00 07 32 06 32 0D", [WHITE, BLACK, WHITE, BLACK]),
        ("0C 02 0C 05 07 05 0D 0D 06 01", [WHITE, BLACK, BLACK, BLACK]),
        ("0C 00 07 00 0D", [WHITE] * 4),
    ],
)
def test_every_instruction(program, colours):
    assert shown(program, [0.5, 1.5, 2.5, 19.5]) == colours


@pytest.mark.parametrize(
    ("program", "cause"),
    [("10 00", "does not play"), ("04 FF", "lacks its operands"), ("0C 02" * 5, "4 deep")],
)
def test_a_bad_program_is_refused(program, cause):
    with pytest.raises(InputError, match=cause):
        shown(program, [0])


@pytest.mark.parametrize("seed", range(20))
def test_reading_undoes_writing(seed):
    random = np.random.default_rng(seed)
    palette = np.array([RED, BLUE, BLACK, WHITE, (7, 7, 7)])
    times = np.cumsum(random.choice([0, 0, 1, 7, 300], 30)) / 50
    before = lights(times, palette[random.integers(5, size=30)])
    after = decode_lights(encode_lights(before, times[-1], "a"), times[-1])
    instants = np.arange(0.005, times[-1] + 1, 0.01)
    np.testing.assert_allclose(after.at(instants), before.at(instants), atol=1e-6)


def test_loops_make_a_strobe_fit_and_noise_is_refused():
    times = np.arange(20_000) / 25
    strobe = lights(times, [RED, BLUE] * 10_000)
    program = encode_lights(strobe, 800.0, "a")
    assert len(program) < CAPACITY / 50
    np.testing.assert_allclose(decode_lights(program, 800.0).at(times), strobe.colours, atol=1e-6)
    noise = lights(times[:14_000], np.random.default_rng(0).integers(256, size=(14_000, 3)))
    with pytest.raises(NoFlightError, match=r"14,000 colour keys.*65,535"):
        encode_lights(noise, 800.0, "a")


def test_a_show_keeps_its_lights_and_cues_also_when_joined():
    plain = fleet(hover((0, 0, 9), 8), hover((5, 0, 9), 8))
    fade = lights([2, 6], [RED, BLUE])
    lit = replace(plain, lights=(fade, fade), cues=(Cue("Åsa", 1.5),))
    parts = [decode_skyc(encode_skyc(each, Limits(), "")[0], "") for each in (lit, plain)]
    assert parts[0].lights[0] is parts[0].lights[1]
    joined = join_flights([*parts, parts[0]], "abc")
    assert joined.cues == lit.cues
    assert joined.colours(6)[0].tolist() == [[*BLUE]] * 2 + [[*WHITE]] * 2 + [[*BLUE]] * 2
