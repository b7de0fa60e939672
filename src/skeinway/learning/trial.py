"""Trying a network on every query of a course, as `roll_out` would fly it, all at once."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from skeinway.learning.course import Course
from skeinway.learning.environment import Episodes, act, observe, start_episodes
from skeinway.learning.namespace import Array, length
from skeinway.learning.network import Design, Layers, greedy_action
from skeinway.learning.observation import OBSERVERS
from skeinway.learning.process import has_arrived


class Trial(NamedTuple):
    """Each field is (query,)."""

    arrived: Array
    length: Array
    """Of the route, in cells."""


class _Flying(NamedTuple):
    episodes: Episodes
    going: Array
    trial: Trial


def run_trial(design: Design, course: Course, layers: Layers) -> Trial:
    observer = OBSERVERS[design.observer]

    def move(flying: _Flying) -> _Flying:
        episodes, going, trial = flying
        view = observe(course, observer, episodes)
        episodes, step = act(course, episodes, view, greedy_action(design, layers, view))
        going &= ~step.crashed
        trial = Trial(
            trial.arrived | (going & step.arrived), trial.length + going * length(step.move)
        )
        going &= ~step.arrived & (episodes.walker.stalled < design.patience)
        return _Flying(episodes, going, trial)

    episodes = start_episodes(course, observer, jnp.arange(len(course.starts)))
    there = has_arrived(episodes.walker)
    flying = _Flying(episodes, ~there, Trial(there, jnp.zeros(len(there))))
    flown: _Flying = jax.lax.while_loop(lambda flying: flying.going.any(), move, flying)
    return flown.trial
