import jax
import numpy as np
import pytest

from skeinway.learning.dqn.replay import (
    Transition,
    add_transitions,
    draw_by_priority,
    empty_replay,
    importance_weights,
    priority,
    update_priorities,
)


def batch(*actions):
    return Transition(*[np.array(actions, np.int32)] * len(Transition._fields))


def test_the_priority_by_hand():
    assert priority(np.array([-3.999, 0.0]), 0.5) == pytest.approx([2, 0.001**0.5])


def test_importance_weights_by_hand():
    assert importance_weights(np.array([2.0, 8.0, 32.0]), 0.5) == pytest.approx([1, 0.5, 0.25])


def test_the_ring_overwrites_the_oldest_and_gives_the_new_the_highest_priority():
    @jax.jit
    def refill(replay):
        ranked = update_priorities(replay, np.array([1, 2]), np.array([7.0, 0.5]))
        return add_transitions(ranked, batch(4, 5, 6))

    first = add_transitions(empty_replay(5, batch(0)), batch(1, 2, 3))
    assert (first.size, first.priorities.tolist()) == (3, [1, 1, 1, 0, 0])
    full = refill(first)
    assert (full.size, full.transitions.action.tolist()) == (5, [6, 2, 3, 4, 5])
    assert full.priorities.tolist() == [7, 7, 0.5, 7, 7]


@pytest.mark.parametrize("size", [5, 256, 1000])
def test_draws_match_a_search_of_the_running_sum(size):
    draw = jax.jit(draw_by_priority)
    rng = np.random.default_rng(size)
    priorities = rng.integers(0, 6, size).astype(np.float32)
    positions = np.arange(priorities.sum()) + 0.5
    expected = np.searchsorted(priorities.cumsum(), positions)
    assert draw(priorities, positions / priorities.sum()).tolist() == expected.tolist()


def test_rounding_never_draws_an_empty_slot():
    draw = jax.jit(draw_by_priority)
    priorities = np.zeros(100_000, np.float32)
    priorities[3:70_001] = np.random.default_rng(0).lognormal(0, 4, 69_998)
    shares = np.concatenate([[0, 1], 1 - np.logspace(-8, -1, 2000)])
    assert (priorities[draw(priorities, shares)] > 0).all()
