"""Recipes: each agent is one setting of the same learner."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from skeinway.core.errors import InputError, suggestion
from skeinway.learning.mdp.config import MDPConfig
from skeinway.learning.mdp.rewards import (
    GOAL_PROGRESS,
    POTENTIAL_FIELD,
    ROUTE_LENGTH,
    Term,
    backtrack_penalty,
    term_name,
)
from skeinway.learning.mdp.state import EPISODE_MOVES
from skeinway.learning.network import NetworkConfig

_COUNTS = (
    "environments stretch capacity batch updates_per_stretch stretches_per_round rounds "
    "target_period"
)
_SHARES = "discount gap_share priority_exponent target_rate"


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to train a policy. The defaults are ours, for what the papers leave open.

    Training runs in rounds, with an evaluation after each. A round is a number of stretches, or
    rollouts: every environment makes `stretch` moves, and then the network is updated.
    """

    name: str
    design: NetworkConfig = field(default_factory=NetworkConfig)
    reward: tuple[Term, ...]
    discount: float
    """gamma."""
    first_discount: float | None = None
    """If set, gamma starts here and reaches `discount` half way, so near rewards count first."""
    value_unit: float = 100.0
    """The reward that one unit of Q stands for, so that the network's outputs stay near 1."""
    worlds: tuple[tuple[str, int], ...] = ()
    """Kinds of random world, and how many of each. With none, it trains on one given lattice."""
    impatient: bool = False
    """Whether training episodes also time out when the design's patience ends."""

    learning_rate: tuple[float, float]
    """At the start and at the end; linear between."""
    optimiser: Literal["adam", "muon"] = "adam"
    gradient_limit: float | None = None
    """The largest norm of a gradient."""
    double: bool = False
    """Whether the online network chooses the move that the target network values."""
    gap_share: float = 0.0
    """The share of the action gap that is taken from each target (advantage learning)."""
    relative_above: float | None = None
    """If set, errors count for less in states whose value is larger than this, in units of Q."""
    target_period: int = 1
    """Updates between moves of the target network."""
    target_rate: float = 1.0
    """tau: how far each of those moves goes."""

    epsilon: tuple[float, float] = (0.0, 0.0)
    """The probability of a random move, at the start and from half way on; linear between."""
    temperature: float = 0.0
    """If above 0, the other moves are drawn in proportion to exp(Q / temperature)."""
    noise: Literal["factorised", "independent"] | None = None
    """How the weights' noise is drawn, if they have any."""
    sigma: float = 0.7
    """The initial size of that noise, as in the RNDQN paper."""
    priority_exponent: float = 0.0
    """alpha in the replay's priorities; 0 draws evenly."""

    environments: int = 32
    stretch: int = 1
    """Also the most moves that one return spans."""
    capacity: int = 100_000
    batch: int = 128
    updates_per_stretch: int = 1
    stretches_per_round: int = 200
    rounds: int = 40
    keep_best: bool = True
    """Whether the result is the best round's weights or the last round's."""
    compiled: bool = True
    """If not, JAX runs without jit: very slow, but a debugger can step through a reward term."""

    def __post_init__(self) -> None:
        for name in _COUNTS.split():
            value = getattr(self, name)
            self._require(isinstance(value, int) and value > 0, name, "a whole number above 0")
        for name in _SHARES.split():
            self._require(0 <= getattr(self, name) <= 1, name, "from 0 to 1")
        self._require(all(0 <= value <= 1 for value in self.epsilon), "epsilon", "from 0 to 1")
        self._require(0 <= (self.first_discount or 0) <= 1, "first_discount", "from 0 to 1")
        rates = self.learning_rate
        self._require(all(0 <= rate < math.inf for rate in rates), "learning_rate", "0 or more")
        for name in ("value_unit", "gradient_limit", "relative_above"):
            value = getattr(self, name)
            self._require(value is None or 0 < value < math.inf, name, "above 0")
        for name in ("temperature", "sigma"):
            self._require(0 <= getattr(self, name) < math.inf, name, "0 or more")
        self._require(all(count >= 0 for _, count in self.worlds), "worlds", "counts of 0 or more")
        some = not self.worlds or any(count for _, count in self.worlds)
        self._require(some, "worlds", "empty, or one world or more")
        self._require(bool(self.reward), "reward", "one term or more")
        kinds = (None, "factorised", "independent")
        self._require(self.noise in kinds, "noise", f"one of {kinds}")
        self._require(self.optimiser in ("adam", "muon"), "optimiser", "adam or muon")
        least = self.environments * self.stretch
        self._require(self.capacity >= least, "capacity", f"at least one stretch, {least}")

    def _require(self, holds: bool, name: str, wanted: str) -> None:
        if not holds:
            raise InputError(
                f"In the recipe '{self.name}', '{name}' must be {wanted}, "
                f"not {getattr(self, name)}."
            )

    @property
    def mdp(self) -> MDPConfig:
        patience = self.design.patience if self.impatient else EPISODE_MOVES
        return MDPConfig(self.design.observer, self.reward, self.worlds, patience)

    @property
    def updates(self) -> int:
        return self.rounds * self.stretches_per_round * self.updates_per_stretch

    def description(self) -> dict[str, Any]:
        """Every field as plain data, with the reward's terms by name."""
        return asdict(self) | {"reward": list(map(term_name, self.reward))}


DQN = Recipe(
    name="dqn",
    # From the RNDQN paper, whose baseline this is.
    reward=POTENTIAL_FIELD,
    discount=0.995,
    learning_rate=(1e-3, 1e-3),
    # Ours.
    value_unit=10.0,
    epsilon=(1.0, 0.05),
    target_rate=0.0005,
    batch=256,
    stretches_per_round=100,
    rounds=50,
)

RNDQN = replace(
    DQN, name="rndqn", epsilon=(0.0, 0.0), noise="factorised", sigma=0.7, priority_exponent=0.6
)

DDQN = Recipe(
    name="ddqn",
    # From the formation paper.
    reward=GOAL_PROGRESS,
    discount=0.99,
    learning_rate=(1.5e-5, 6e-6),
    double=True,
    target_rate=0.001,
    epsilon=(0.8, 0.03),
    capacity=100_000,
    batch=256,
    # Ours.
    priority_exponent=0.6,
    stretches_per_round=250,
    rounds=48,
)

TUNED = Recipe(
    name="tuned",
    design=NetworkConfig(hidden=(96, 64), masked=True),
    reward=(*ROUTE_LENGTH, backtrack_penalty),
    discount=0.98,
    first_discount=0.85,
    value_unit=4.0,
    impatient=True,
    learning_rate=(0.012, 0.0),
    gradient_limit=1.0,
    gap_share=0.4,
    target_rate=0.2,
    epsilon=(0.3, 0.1),
    temperature=0.1,
    environments=128,
    stretch=2,
    capacity=32_768,
    batch=256,
    updates_per_stretch=5,
    stretches_per_round=60,
    rounds=20,
)

LEARNED = Recipe(
    name="learned",
    design=NetworkConfig(
        observer="local",
        hidden=(320, 320, 320, 256, 256),
        normalised=True,
        dueling=True,
        masked=True,
        patience=256,
    ),
    reward=ROUTE_LENGTH,
    discount=0.99,
    value_unit=10.0,
    impatient=True,
    worlds=(
        ("clutter", 550),
        ("walls", 1300),
        ("traps", 400),
        ("overhangs", 200),
        ("forest", 150),
        ("partitions", 200),
        ("hills", 60),
        ("open", 40),
        ("city", 450),
    ),
    learning_rate=(3e-3, 0.0),
    optimiser="muon",
    gradient_limit=1.0,
    double=True,
    gap_share=0.7,
    relative_above=0.5,
    target_rate=0.02,
    epsilon=(0.05, 0.01),
    temperature=0.04,
    environments=32_768,
    stretch=8,
    capacity=2**21,
    batch=16_384,
    updates_per_stretch=12,
    stretches_per_round=50,
    rounds=36,
    keep_best=False,
)

LEARNED_SMALL = replace(
    LEARNED,
    name="learned-small",
    design=replace(LEARNED.design, hidden=(192, 128, 128), patience=128),
    worlds=tuple((kind, count // 20) for kind, count in LEARNED.worlds),
    discount=0.987,
    gap_share=0.6,
    learning_rate=(1e-3, 0.0),
    optimiser="adam",
    environments=256,
    capacity=2**17,
    batch=256,
    updates_per_stretch=8,
    stretches_per_round=200,
    rounds=20,
)

RECIPES = {recipe.name: recipe for recipe in (DQN, DDQN, RNDQN, TUNED, LEARNED, LEARNED_SMALL)}


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise InputError(f"There is no recipe '{name}'. {suggestion(name, RECIPES)}")
    return RECIPES[name]
