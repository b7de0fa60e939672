"""The peers of `benchmarks.training`, each given the native vector environment."""

from dataclasses import dataclass, replace
from functools import partial

import gymnasium
import numpy as np
import stable_baselines3
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from skeinway import load_recipe
from skeinway.envs.registration import ROUTE
from skeinway.learning.mdp.rewards import crash_penalty, reversal_penalty, reward_of

torch.set_num_threads(1)


@dataclass(frozen=True)
class Settings:
    reward: str = "route_length"
    crash: float = 3.0
    """The price of a crash, in the place of the reward's own."""
    reversal: float = 0.15
    """How much of the RNDQN paper's penalty for turning back is added."""
    unit: float = 4.0
    """Rewards are divided by this."""
    gamma: float = 0.8
    rate: float = 4e-3
    width: int = 128
    batch: int = 128
    environments: int = 64
    stretch: int = 4
    """Moves of each environment, and then as many updates."""
    n_step: int = 2
    target_period: int = 20
    epsilon: float = 0.1
    """From 500 updates on. It starts at 0.3."""
    capacity: int = 32_768


BEST = {
    "stable-baselines3": Settings(),
    "sbx": Settings(stretch=20),
    "tianshou": Settings(environments=16, stretch=10, reversal=0),
}
"""The quickest to the mark of those tried, on seeds that the race does not use."""

_FIRST_EPSILON, _EXPLORING_UPDATES, _MOST_UPDATES = 0.3, 500, 100_000


def _environment(settings, seed):
    terms = [term for term in reward_of(settings.reward) if term is not crash_penalty]
    reward = [*terms, lambda step: -settings.crash * step.crashed]
    if settings.reversal:
        reward.append(lambda step: settings.reversal * reversal_penalty(step))
    recipe = load_recipe("tuned", reward=reward, masked=False)
    return _warmed(recipe, settings.environments, seed)


def _warmed(recipe, count, seed):
    """Compiled already, so that no peer pays for that."""
    env = gymnasium.make_vec(ROUTE, count, recipe=recipe, autoreset_mode="SameStep")
    env.reset(seed=seed)
    env.step(np.zeros(count, int))
    return env


class _ForBaselines(VecEnv):
    def __init__(self, env, unit):
        self.env, self.unit = env, unit
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self):
        return self.env.reset()[0]

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, terminated, truncated, info = self.env.step(self.actions)
        ended, infos = terminated | truncated, [{} for _ in range(self.num_envs)]
        for index in np.flatnonzero(ended):
            infos[index]["terminal_observation"] = info["final_obs"][index]
            infos[index]["TimeLimit.truncated"] = truncated[index]
        return observations, rewards / self.unit, ended, infos

    def get_attr(self, name, indices=None):
        return [getattr(self.env, name)] * self.num_envs

    def close(self):
        self.env.close()

    def set_attr(self, *arguments, **options):
        raise NotImplementedError("The episodes have no objects of their own.")

    env_method = env_is_wrapped = set_attr


class _Pausing(BaseCallback):
    """There is one update for each step of the environments."""

    def __init__(self, pause, every):
        super().__init__()
        self.pause, self.every = pause, every

    def _on_step(self):
        return self.n_calls == 1 or self.n_calls % self.every != 1 or not self.pause()


def _baselines(kind, values, net_arch, settings, seed, every):
    env = _ForBaselines(_environment(settings, seed), settings.unit)

    def learn(pause):
        model = kind(
            "MlpPolicy",
            env,
            learning_rate=settings.rate,
            buffer_size=settings.capacity,
            learning_starts=0,
            batch_size=settings.batch,
            gamma=settings.gamma,
            n_steps=settings.n_step,
            train_freq=settings.stretch,
            gradient_steps=settings.stretch,
            target_update_interval=settings.target_period * env.num_envs,
            exploration_initial_eps=_FIRST_EPSILON,
            exploration_final_eps=settings.epsilon,
            exploration_fraction=_EXPLORING_UPDATES / _MOST_UPDATES,
            policy_kwargs=net_arch,
            seed=seed,
            device="cpu",
        )
        callback = _Pausing(partial(pause, partial(values, model)), every)
        model.learn(_MOST_UPDATES * env.num_envs, callback, log_interval=None)

    return learn


def _stable_baselines(settings, seed, every):
    @torch.no_grad()
    def values(model, features):
        return model.q_net(torch.as_tensor(features))

    network = {"net_arch": [settings.width] * 2, "optimizer_kwargs": {"fused": True}}
    torch.optim.Adam([torch.zeros(1)])  # The first optimiser imports much of PyTorch.
    return _baselines(stable_baselines3.DQN, values, network, settings, seed, every)


def _sbx(settings, seed, every):
    import sbx

    def values(model, features):
        return model.policy.qf_state.apply_fn(model.policy.qf_state.params, features)

    return _baselines(sbx.DQN, values, {"net_arch": [settings.width] * 2}, settings, seed, every)


class _ForTianshou:
    """What a collector asks of its environments, as long as it steps them all together."""

    is_async = False

    def __init__(self, env, unit, *, masked):
        self.env, self.unit, self.masked = env, unit, masked
        self.action_space = [env.single_action_space] * env.num_envs
        self.observations, info = env.reset()
        self.masks = info["action_mask"].astype(bool)

    def __len__(self):
        return self.env.num_envs

    def reset(self, env_id=slice(None)):
        """The environment has restarted these episodes already."""
        return self._seen(self.observations[env_id], self.masks[env_id])

    def step(self, actions, _):
        self.observations, rewards, terminated, truncated, info = self.env.step(actions)
        self.masks = info["action_mask"].astype(bool)
        last = info["final_obs"]
        seen, infos = self._seen(last, last[:, -26:] < 1)  # A nearness of 1 is an illegal move.
        return seen, rewards / self.unit, terminated, truncated, infos

    def _seen(self, observations, masks):
        from tianshou.data import Batch

        infos = np.full(len(masks), {})
        return Batch(obs=observations, mask=masks) if self.masked else observations, infos


def _tianshou(env, network, buffer, settings, seed, every):
    from tianshou.algorithm import DQN
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.algorithm.optim import TorchOptimizerFactory
    from tianshou.data import Collector
    from tianshou.utils.net.discrete import NoisyLinear
    from tianshou.utils.torch_utils import policy_within_training_step

    torch.optim.Adam([torch.zeros(1)])  # The first optimiser imports much of PyTorch.

    def learn(pause):
        np.random.seed(seed)  # noqa: NPY002  Tianshou draws from the global generator.
        torch.manual_seed(seed)
        model = network(state_shape=env.observations.shape[1], action_shape=26)
        noisy = [layer for layer in model.modules() if isinstance(layer, NoisyLinear)]
        policy = DiscreteQLearningPolicy(model=model, action_space=env.action_space[0])
        algorithm = DQN(
            policy=policy,
            optim=TorchOptimizerFactory(torch.optim.Adam, lr=settings.rate, fused=True),
            gamma=settings.gamma,
            n_step_return_horizon=settings.n_step,
            target_update_freq=settings.target_period,
        )
        collector = Collector(algorithm, env, buffer, exploration_noise=not noisy)
        collector.reset()
        values = torch.no_grad()(lambda features: model(features)[0])
        epsilons = _FIRST_EPSILON, settings.epsilon
        with policy_within_training_step(policy):
            for done in range(0, _MOST_UPDATES, settings.stretch):
                if done and done % every == 0 and pause(values):
                    return
                policy.set_eps_training(np.interp(done, (0, _EXPLORING_UPDATES), epsilons))
                collector.collect(n_step=settings.stretch * len(env))
                for _ in range(settings.stretch):
                    for layer in noisy:
                        layer.sample()
                    algorithm.update(buffer, settings.batch)

    return learn


def _tianshou_at_its_best(settings, seed, every):
    """Double, dueling, normalised and masked, as `tuned` is."""
    from tianshou.data import VectorReplayBuffer
    from tianshou.utils.net.common import Net

    env = _ForTianshou(_environment(settings, seed), settings.unit, masked=True)
    hidden = [settings.width] * 2
    network = partial(
        Net, hidden_sizes=hidden, norm_layer=torch.nn.LayerNorm, dueling_param=({}, {})
    )
    buffer = VectorReplayBuffer(settings.capacity, len(env))
    return _tianshou(env, network, buffer, settings, seed, every)


def tianshou_like(recipe, seed, every):
    """Tianshou's double, prioritised, noisy DQN with a recipe's sizes. Its target has no noise."""
    from tianshou.data import PrioritizedVectorReplayBuffer
    from tianshou.utils.net.common import Net
    from tianshou.utils.net.discrete import NoisyLinear

    env = _ForTianshou(_warmed(recipe, recipe.environments, seed), recipe.value_unit, masked=False)
    layer = partial(NoisyLinear, noisy_std=recipe.sigma)
    network = partial(Net, hidden_sizes=recipe.design.hidden, linear_layer=layer)
    buffer = PrioritizedVectorReplayBuffer(
        recipe.capacity, len(env), alpha=recipe.priority_exponent, beta=0.4
    )
    settings = Settings(
        gamma=recipe.discount,
        rate=recipe.learning_rate[0],
        batch=recipe.batch,
        stretch=recipe.stretch,
        n_step=recipe.stretch,
        target_period=recipe.target_period,
    )
    return _tianshou(env, network, buffer, settings, seed, every)


def contestant(name, seed, every, changes):
    """A function that trains, and calls its argument with the Q-function every so many updates."""
    build = {"stable-baselines3": _stable_baselines, "sbx": _sbx, "tianshou": _tianshou_at_its_best}
    return build[name](replace(BEST[name], **changes), seed, every)
