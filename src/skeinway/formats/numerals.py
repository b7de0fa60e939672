"""Millions of numbers as decimal text, several times faster than Python formats them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skeinway.core.arrays import Ints
from skeinway.core.jit import kernel

_PLACE, _MINUS, _POINT, _ZERO = b"#-.0"
_LONGEST_NUMERAL = 21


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
    length = used = 0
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
