"""A model that SB3 saved, as a policy. Loading one unpickles it, so it must be trusted."""

import math
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.dqn.policies import DQNPolicy

from golf_agents.networks.card_network import CardNetwork
from golf_agents.policies.protocol import (
    Actions,
    Costs,
    Masks,
    Observations,
    best_legal,
    check_masks,
)
from golf_agents.policies.user_code import import_from_here
from golf_env._native.positions import from_observations
from golf_env.observation import CELLS, upper_bounds
from golf_env.rules import ACTIONS

_WAY_OUT = (
    "Write a function policy(observations, masks) that prepares the observations and calls "
    "the model, and give that as file.py:name"
)
_WITH_MEMORY = (
    "A policy's rows come from any hands in any order, so it cannot remember. Play the hands in "
    "your own loop, write records with golf_env.RecordHands, and give that .jsonl file. Or wrap "
    "the model in golf_agents.Stateful"
)


class ZipAgent:
    """The legal action with the highest logit or Q-value."""

    def __init__(self, policy: Any) -> None:
        self._policy = policy
        # Only the card network knows what it was trained for.
        networks = (each for each in policy.modules() if isinstance(each, CardNetwork))
        self.trained_for: str | None = next((network.rules for network in networks), None)

    def __call__(self, observations: Observations, masks: Masks) -> Actions:
        return best_legal(self._scores(observations, masks), np.asarray(masks, bool))

    @property
    def logits(self) -> Callable[[Observations, Masks], Costs] | None:
        """What `+sampled` samples by. Q-values are no logits."""
        return None if isinstance(self._policy, DQNPolicy) else self._scores

    @torch.no_grad()
    def _scores(self, observations: Observations, masks: Masks) -> Costs:
        from_observations(observations)  # only to check them: a network answers anything
        check_masks(observations, masks)
        cells = torch.tensor(observations).float()
        if isinstance(self._policy, DQNPolicy):
            return self._policy.q_net(cells).numpy()
        return self._policy.get_distribution(cells).distribution.logits.numpy()


def load_zip(path: Path) -> ZipAgent:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    if not zipfile.is_zipfile(path):
        raise ValueError(f"{path} is damaged, or not a zip file")
    import_from_here()  # the zip may name a class of the user's, such as a features extractor
    try:
        data, params, _ = load_from_zip_file(path, device="cpu")
        assert data is not None, "it holds no model"
        policy_class, seen, actions = (
            data[key] for key in ("policy_class", "observation_space", "action_space")
        )
    except Exception as error:
        raise ValueError(f"{path} is not a model that SB3 can load: {error!r}") from error

    known = (MaskableActorCriticPolicy, ActorCriticPolicy, DQNPolicy)
    if "Recurrent" in policy_class.__name__:
        raise ValueError(f"{path} is a recurrent model. {_WITH_MEMORY}")
    if _stacks_frames(seen):
        raise ValueError(f"{path} was trained on stacked frames. {_WITH_MEMORY}")
    if not issubclass(policy_class, known):
        raise ValueError(f"{path} is not MaskablePPO, PPO, A2C or DQN. {_WAY_OUT}")
    if actions != spaces.Discrete(ACTIONS):
        raise ValueError(f"{path} was not trained on Golf: its actions are {actions}")
    if _normalises_observations(data):
        raise ValueError(f"{path} was trained on VecNormalize's observations. {_WAY_OUT}")
    if not isinstance(seen, spaces.Box) or not (
        seen.shape == (CELLS,) and np.array_equal(seen.high, upper_bounds("int8"))
    ):
        raise ValueError(f"{path} does not take Golf's raw observations. {_WAY_OUT}")

    try:
        with torch.random.fork_rng([]):
            policy = policy_class(seen, actions, lambda _: 0.0, **data["policy_kwargs"])
        policy.load_state_dict(params["policy"])
    except Exception as error:
        raise ValueError(
            f"cannot rebuild the network in {path}; has a class of its changed? {error!r:.200}"
        ) from error
    policy.set_training_mode(False)
    return ZipAgent(policy)


def _stacks_frames(seen: spaces.Space[Any]) -> bool:
    parts = seen.values() if isinstance(seen, spaces.Dict) else [seen]
    sizes = [math.prod(part.shape or ()) for part in parts]
    return any(size > CELLS and size % CELLS == 0 for size in sizes)


def _normalises_observations(data: dict[str, Any]) -> bool:
    """SB3 saves no wrapper, but it saves the last observation, which shows what one did."""
    last = data.get("_last_obs")
    if not isinstance(last, np.ndarray):  # loaded and saved again: any VecNormalize is suspect
        return data.get("_last_original_obs") is not None
    return not np.isin(last, range(5)).all()
