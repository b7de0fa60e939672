"""Skybrush's light programs: keyframes as bytecode, and back."""

import math

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Flags, Ints
from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.flights.lights import Lights
from skeinway.core.jit import kernel

TICKS_PER_SECOND = 50
CAPACITY = 65_535
"""Bytes on board."""
MAX_STEPS = 1_000_000
"""Instructions that a program may run during its show, with its loops unrolled."""

_END, _NOTHING, _KEEP, _KEEP_UNTIL, _SET, _FADE, _LOOP, _REPEAT = 0, 1, 2, 3, 4, 8, 12, 13
# Added to _SET or _FADE. A full colour, which adds nothing, has three operands, and grey has one.
_GREY, _BLACK, _WHITE = 1, 2, 3
_OPCODES = 256
_PYRO = 20, 21
_DEEPEST, _MOST_ROUNDS, _LONGEST_BODY = 4, 255, 32
_NUMBER_BYTES = 6

_UNKNOWN, _CUT_SHORT, _TOO_DEEP, _TOO_LONG = -1, -2, -3, -4
_FAULTS = {
    _UNKNOWN: "with an instruction that Skybrush does not play",
    _CUT_SHORT: "that is damaged: an instruction lacks its operands",
    _TOO_DEEP: f"whose loops nest more than {_DEEPEST} deep",
    _TOO_LONG: f"that runs too many instructions; the limit is {MAX_STEPS:,}",
}


def encode_lights(lights: Lights, duration: float, name: str) -> bytes:
    """The program of the drone `name`, which holds its last colour to the end of the show."""
    times = np.asarray(lights.times, np.float64)
    if not (len(times) and np.isfinite(times).all() and (np.diff(times, prepend=0.0) >= 0).all()):
        raise InputError(f"The lights of drone '{name}' need times from 0 s on, in order.")
    ticks = np.round(times * TICKS_PER_SECOND).astype(np.int64).tolist()
    colours = [bytes(colour) for colour in lights.colours.tolist()]
    # Skybrush's player runs on past a closing fade, so a hold of a tick or more ends the program.
    end = max(math.ceil(duration * TICKS_PER_SECOND), ticks[-1] + 1)
    instructions = _instructions([*ticks, end], [*colours, colours[-1]])
    program = b"".join(instructions)
    if len(program) >= CAPACITY:
        program = _with_loops(instructions)
    if len(program) >= CAPACITY:
        raise NoFlightError(
            f"The {len(times):,} colour keys of drone '{name}' need {len(program) + 1:,} bytes on "
            f"board, and Skybrush holds {CAPACITY:,}. Change its colour less often."
        )
    return program + bytes([_END])


def _instructions(ticks: list[int], colours: list[bytes]) -> list[bytes]:
    instructions = []
    shown, held, since = bytes(3), colours[0], 0
    for before, tick, colour in zip([0, *ticks], ticks, colours, strict=False):
        if colour == held:
            continue
        if before > since or (tick > before and held != shown):
            instructions.append(_instruction(_SET, held, before - since))
            shown = held
        if tick > before:
            instructions.append(_instruction(_FADE, colour, tick - before))
            shown = colour
        held, since = colour, tick
    return [*instructions, _instruction(_SET, held, ticks[-1] - since)]


def _instruction(opcode: int, colour: bytes, ticks: int) -> bytes:
    if colour[0] == colour[1] == colour[2]:
        variant = {0: _BLACK, 255: _WHITE}.get(colour[0], _GREY)
        opcode, colour = opcode + variant, colour[:1] if variant == _GREY else b""
    code = [opcode, *colour]
    while ticks >= 0x80:  # LEB128: seven bits a byte, the low ones first.
        code.append(ticks & 0x7F | 0x80)
        ticks >>= 7
    return bytes([*code, ticks])


def _with_loops(instructions: list[bytes]) -> bytes:
    """The program with each run of a repeating pattern as a loop."""
    program, at = bytearray(), 0
    while at < len(instructions):
        rounds, length = max(
            ((_rounds(instructions, at, length), length) for length in range(1, _LONGEST_BODY + 1)),
            key=lambda loop: (loop[0] - 1) * loop[1],
        )
        body = b"".join(instructions[at : at + length])
        program += bytes([_LOOP, rounds, *body, _REPEAT]) if rounds > 2 else body * rounds
        at += rounds * length
    return bytes(program)


def _rounds(instructions: list[bytes], at: int, length: int) -> int:
    """How many times in a row the `length` instructions from `at` occur."""
    body, rounds = instructions[at : at + length], 1
    while rounds < _MOST_ROUNDS and body == instructions[(at := at + length) : at + length]:
        rounds += 1
    return rounds


def decode_lights(program: bytes, duration: float) -> Lights:
    """The keyframes of a program, as far as the show lasts.

    Messages continue a sentence whose subject is the drone.
    """
    code = np.frombuffer(program, np.uint8)
    until = math.ceil(duration * TICKS_PER_SECOND)
    loops, seen = np.empty((_DEEPEST, 3), np.int64), np.zeros(_OPCODES, np.bool_)
    keys = np.empty((len(code) + 2, 2), np.int64)
    count = _play(code, until, loops, keys, seen)
    if count < 0:
        raise InputError(f"has a light program {_FAULTS[count]}.")
    if count > len(keys):
        keys = np.empty((count, 2), np.int64)
        _play(code, until, loops, keys, seen)
    colours = (keys[:count, 1:] >> np.array([16, 8, 0])).astype(np.uint8)
    return Lights(keys[:count, 0] / TICKS_PER_SECOND, colours)


def has_pyro(program: bytes, duration: float) -> bool:
    """Whether a program fires pyrotechnics while the show lasts."""
    loops, seen = np.empty((_DEEPEST, 3), np.int64), np.zeros(_OPCODES, np.bool_)
    until = math.ceil(duration * TICKS_PER_SECOND)
    _play(np.frombuffer(program, np.uint8), until, loops, np.empty((0, 2), np.int64), seen)
    return bool(seen[list(_PYRO)].any())


@kernel
def _operands(code: NDArray[np.uint8], at: int, colour_bytes: int) -> tuple[int, int, int]:
    """A colour of some bytes, the number after it, and where they end: -1 if they do not."""
    colour = number = 0
    for index in range(at, min(at + colour_bytes + _NUMBER_BYTES, len(code))):
        byte = int(np.int64(code[index]))
        if index < at + colour_bytes:
            colour = colour << 8 | byte
            continue
        number |= (byte & 0x7F) << 7 * (index - at - colour_bytes)
        if byte < 0x80:
            return colour, number, index + 1
    return 0, 0, -1


@kernel
def _add_key(keys: Ints, count: int, tick: int, colour: int) -> int:
    if count < len(keys):
        keys[count, 0], keys[count, 1] = tick, colour
    return count + 1


@kernel
def _play(code: NDArray[np.uint8], until: int, loops: Ints, keys: Ints, seen: Flags) -> int:
    """Run a program to the tick `until`, and return its number of keys, or a fault.

    `keys` takes as many as fit, each a tick and a colour as 0xRRGGBB. `loops` is the stack: where
    each body begins, its rounds to go, and the tick at which this round began. `seen` marks
    the opcodes that are run.
    """
    at = tick = colour = depth = count = 0
    keyed = -1
    for _ in range(MAX_STEPS):
        if at >= len(code) or code[at] == _END or tick > until:
            return count or _add_key(keys, count, tick, colour)
        opcode, at = int(np.int64(code[at])), at + 1
        seen[opcode] = True
        if _KEEP <= opcode < _LOOP:
            variant = opcode & 3 if opcode >= _SET else _BLACK
            target, ticks, at = _operands(code, at, (3, 1, 0, 0)[variant])
            if at < 0:
                return _CUT_SHORT
            target = (target, target * 0x010101, 0, 0xFFFFFF)[variant]
            if opcode >= _SET and target != colour:
                # The program starts black, but a colour set at once leaves no time for that.
                if keyed < tick and (tick > 0 or opcode >= _FADE):
                    count = _add_key(keys, count, tick, colour)
                keyed, colour = tick + ticks if opcode >= _FADE else tick, target
                count = _add_key(keys, count, keyed, colour)
            tick = max(tick, ticks) if opcode == _KEEP_UNTIL else tick + ticks
        elif opcode == _LOOP:
            if depth == _DEEPEST or at == len(code):
                return _TOO_DEEP if depth == _DEEPEST else _CUT_SHORT
            loops[depth, 0], loops[depth, 1], loops[depth, 2] = at + 1, code[at], tick
            at, depth = at + 1, depth + 1
        elif opcode == _REPEAT:
            if depth and loops[depth - 1, 1] != 1 and loops[depth - 1, 2] < tick:
                at, loops[depth - 1, 2] = loops[depth - 1, 0], tick
                loops[depth - 1, 1] -= 1  # An endless loop starts from 0, so it never reaches 1.
            else:
                depth = max(depth - 1, 0)
        elif _PYRO[0] <= opcode <= _PYRO[1]:
            at += 1
        elif opcode != _NOTHING:
            return _UNKNOWN
    return _TOO_LONG
