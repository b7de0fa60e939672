"""Millions of numbers into decimal text and out of it, with no Python object for each.

With pydantic-core's printer and jiter's parser, the quickest libraries tried, a show of 300 drones
and 600 pieces each took over 50% more CPU time to write and to read as `.skyc`. NumPy's `loadtxt`
took 8 times as long as `extract` for a million numbers in CSV.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel, plain_int

_PLACE, _MINUS, _PLUS, _POINT, _ZERO, _NINE, _EXPONENT, _SPACE = b"#-+.09e "
_POWERS = 10.0 ** np.arange(309)
_LONGEST_NUMERAL = 21
_START = plain_int(0)


def fill(template: bytes, values: ArrayLike, decimals: int) -> bytes:
    """A template with each `#` replaced by the next value, rounded, with no trailing zeros."""
    units = np.rint(np.ravel(values) * 10.0**decimals)
    if template.count(_PLACE) != len(units) or not (np.abs(units) < 1e18).all():
        raise ValueError("A template needs one finite value for each of its places.")
    text = np.empty(len(template) + _LONGEST_NUMERAL * len(units), np.uint8)
    length = _fill(np.frombuffer(template, np.uint8), units.astype(np.int64), decimals, text)
    return text[:length].tobytes()


@kernel
def _fill(template: NDArray[np.uint8], units: Ints, decimals: int, text: NDArray[np.uint8]) -> int:
    length = used = _START
    for character in template:
        if character == _PLACE:
            length = _write(units[used], decimals, text, length)
            used += 1
        else:
            text[length] = character
            length += 1
    return length


@kernel
def _write(units: int, decimals: int, text: NDArray[np.uint8], at: int) -> int:
    """Write units of 10 ** -decimals from `at` on, and return where they end."""
    if units < 0:
        text[at] = _MINUS
        at += 1
    rest, ten = np.uint64(abs(units)), np.uint64(10)
    while decimals and not rest % ten:
        rest, decimals = rest // ten, decimals - 1
    digits, bound = 1, ten
    while rest >= bound:
        digits, bound = digits + 1, bound * ten
    end = at + max(digits, decimals + 1) + (decimals > 0)
    for place in range(end - at):
        if place == decimals > 0:
            text[end - 1 - place] = _POINT
        else:
            text[end - 1 - place], rest = rest % ten + np.uint64(_ZERO), rest // ten
    return end


def extract(text: bytes) -> tuple[bytes, Floats]:
    """The inverse of `fill`: the text with `#` for each number and no spaces, and the numbers."""
    template, values = np.empty(len(text), np.uint8), np.empty(len(text) // 2 + 1)
    length, count = _extract(np.frombuffer(text + b" ", np.uint8), template, values)
    return template[:length].tobytes(), values[:count]


@kernel
def _extract(
    text: NDArray[np.uint8], template: NDArray[np.uint8], values: Floats
) -> tuple[int, int]:
    """The text ends in a space, at which every number stops."""
    at = length = count = _START
    while at < len(text) - 1:
        if _is_digit(text, at + (text[at] == _MINUS)):
            values[count], at = _read(text, at)
            template[length], length, count = _PLACE, length + 1, count + 1
        else:
            if text[at] > _SPACE:
                template[length], length = text[at], length + 1
            at += 1
    return length, count


@kernel
def _is_digit(text: NDArray[np.uint8], at: int) -> bool:
    return bool(_ZERO <= text[at] <= _NINE)


@kernel
def _digits(text: NDArray[np.uint8], at: int, value: float) -> tuple[float, int]:
    """A value with the digits from `at` on appended, and where they end."""
    while _is_digit(text, at):
        value, at = 10.0 * value + (text[at] - _ZERO), at + 1
    return value, at


@kernel
def _read(text: NDArray[np.uint8], at: int) -> tuple[float, int]:
    """A number as JSON spells it, and where it ends. Up to 15 digits it is correctly rounded."""
    sign = -1.0 if text[at] == _MINUS else 1.0
    value, at = _digits(text, at + (sign < 0.0), 0.0)
    power = 0.0
    if text[at] == _POINT and _is_digit(text, at + 1):
        value, end = _digits(text, at + 1, value)
        power, at = at + 1.0 - end, end
    if text[at] | 0x20 == _EXPONENT:  # In either case.
        direction = -1.0 if text[at + 1] == _MINUS else 1.0
        first = at + 1 + (direction < 0.0 or text[at + 1] == _PLUS)
        if _is_digit(text, first):
            exponent, at = _digits(text, first, 0.0)
            power += direction * exponent
    factor = _POWERS[int(abs(power))] if abs(power) < len(_POWERS) else np.inf
    return sign * (value / factor if power < 0.0 else value * factor), at
