"""The errors that skeinway raises on purpose. Each message names the cause and a remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class SkeinwayError(Exception):
    """The root of every error that a user can act on."""


class InputError(SkeinwayError, ValueError):
    """The input is wrong or contradicts itself. The command exits with status 2."""


class NoFlightError(SkeinwayError):
    """The input is valid, but no safe flight was found. The command exits with status 1."""


class NoRouteError(NoFlightError):
    """No route was found. `proven` says that none exists at any resolution."""

    def __init__(self, message: str, *, proven: bool = False) -> None:
        super().__init__(message)
        self.proven = proven


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The closing sentence of a message about an unknown word."""
    known = list(choices)
    if not known:
        return "Nothing can be set here."
    nearest = get_close_matches(word.lower(), known, n=1, cutoff=0.55)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(known)}."


def place(point: Iterable[float]) -> str:
    """A position as messages show it."""
    return "(" + ", ".join(f"{round(float(value), 2) + 0.0:.10g}" for value in point) + ")"
