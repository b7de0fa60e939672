"""Checking that a user's reward terms compile, and hashing what they compute."""

import hashlib

import jax
import jax.numpy as jnp
import numpy as np

from skeinway.core.errors import InputError
from skeinway.learning.mdp.rewards import (
    MOST_OBSTACLES_IN_RANGE,
    TERMS,
    RewardInputs,
    Term,
    term_name,
)

_MOVES = 5
"""The batch that terms are tried on. It is the size of no other axis."""


def _example_step() -> RewardInputs:
    vectors, counts = np.zeros((_MOVES, 3), np.int32), np.zeros(_MOVES, np.int32)
    flags = np.zeros(_MOVES, np.bool_)
    distances = np.zeros((_MOVES, MOST_OBSTACLES_IN_RANGE), np.float32)
    return RewardInputs(vectors, vectors, vectors, counts, flags, flags, distances)


def _program(term: Term) -> str:
    """The text of what a term computes, its constants included."""
    try:
        lowered = jax.jit(lambda step: jnp.asarray(term(step))).lower(_example_step())
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0].rstrip(".")
        raise InputError(
            f"The reward term '{term_name(term)}' fails on a batch of moves in JAX ({cause}). "
            "Use operators and the functions of 'step.move.__array_namespace__()', with 'where' "
            "in the place of 'if'."
        ) from error
    if lowered.out_info.shape not in ((_MOVES,), ()):
        raise InputError(
            f"The reward term '{term_name(term)}' must give one number for each move, but for "
            f"{_MOVES} moves it gives the shape {lowered.out_info.shape}."
        )
    return str(lowered.as_text())


def check_and_hash_terms(terms: tuple[Term, ...]) -> str:
    """A hash of what the user's own terms compute. Raises InputError for one that cannot train."""
    programs = [_program(term) for term in terms if term not in TERMS.values()]
    return hashlib.sha256("".join(programs).encode()).hexdigest()
