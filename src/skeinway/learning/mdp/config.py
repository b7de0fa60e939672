"""The settings of the decision process. `Recipe.mdp` gives them."""

from typing import NamedTuple

from skeinway.learning.mdp.rewards import Term


class MDPConfig(NamedTuple):
    observer: str
    """A name in `OBSERVERS`."""
    reward: tuple[Term, ...]
    worlds: tuple[tuple[str, int], ...]
    """Kinds of random world, and how many of each."""
    patience: int
    """An episode times out after this many moves that bring it no nearer to the goal."""
