"""An SB3 model as a policy: its deterministic action, on what it was shown in training."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.qrdqn.policies import QRDQNPolicy
from scipy.special import softmax
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.dqn.policies import DQNPolicy

from golf_agents.policies.answers import Unmasked, checked
from golf_agents.policies.protocol import (
    Actions,
    Costs,
    Masks,
    Observations,
    Policy,
    TrainedFor,
    best_legal,
    check_masks,
)
from golf_agents.policies.sb3_inputs import Traces, check_spaces
from golf_agents.policies.stateful import Stateful
from golf_agents.policies.views import SHOWN, ZEROS, shown
from golf_env._native.positions import from_observations
from golf_env.rules import ACTIONS

_ROWS_AT_ONCE = 1024  # so that the layers' outputs stay in the cache


@dataclass(eq=False)
class ModelAgent:
    """It shares the network, so it plays as that stands, and it leaves no mark on a training."""

    network: Any  # an SB3 policy
    counts: str = SHOWN
    masked: bool = False  # whether to take the best legal action of a model that takes no mask
    own_predict: Callable[..., Any] | None = None  # of an algorithm that overrides SB3's
    memory: Any = None  # a recurrent network's state

    @property
    def takes_masks(self) -> bool:
        return isinstance(self.network, MaskableActorCriticPolicy)

    @property
    def remembers(self) -> bool:
        return isinstance(self.network, RecurrentActorCriticPolicy)

    def as_policy(self) -> Policy:
        return Stateful(self._begin) if self.remembers else self

    def _begin(self, hands: int) -> Policy:
        blank = np.zeros(self.network.lstm_hidden_state_shape, np.float32).repeat(hands, axis=1)
        return replace(self, memory=(blank, blank))

    def __call__(self, observations: Observations, masks: Masks) -> Actions:
        legal = check_masks(observations, masks)
        actions = np.zeros(len(legal), np.int64)
        self._fill(actions, self._best_legal if self.masked else self._predict, observations, legal)
        return actions if legal[np.arange(len(legal)), actions].all() else actions.view(Unmasked)

    @property
    def logits(self) -> Callable[[Observations, Masks], Costs] | None:
        """What `+sampled` samples by. Q-values are no logits."""
        return self._logits if hasattr(self.network, "get_distribution") else None

    def _logits(self, observations: Observations, masks: Masks) -> Costs:
        logits = np.zeros((len(masks), ACTIONS))
        self._fill(logits, lambda cells, _: self._scores(cells), observations, masks)
        if not (self.masked or self.takes_masks):
            checked(softmax(logits, axis=1).view(Unmasked), masks)
        return logits

    def _fill(
        self, answers: np.ndarray, answer: Policy, observations: Observations, masks: Masks
    ) -> None:
        cells = np.asarray(observations)
        # Only to check them, since a network answers anything. Hidden counts may be anything.
        from_observations(cells if self.counts == SHOWN else shown(cells, ZEROS))
        # Our own policies hide the counts themselves, after they have seen whether a draw is legal.
        if not hasattr(self.network, "counts"):
            cells = shown(cells, self.counts)
        step = max(len(cells), 1) if self.remembers else _ROWS_AT_ONCE
        with _evaluating(self.network), torch.no_grad():
            for first in range(0, len(cells), step):
                rows = slice(first, first + step)
                answers[rows] = answer(cells[rows], masks[rows])

    def _predict(self, cells: Observations, masks: Masks) -> Actions:
        predict = self.own_predict or self.network.predict
        keywords = {"action_masks": masks} if self.takes_masks else {}
        actions, self.memory = predict(cells, self.memory, deterministic=True, **keywords)
        return actions

    def _best_legal(self, cells: Observations, masks: Masks) -> Actions:
        return best_legal(self._scores(cells), masks)

    def _scores(self, cells: Observations) -> Costs:
        network = self.network
        seen = torch.tensor(cells, dtype=torch.float32, device=network.device)
        if isinstance(network, DQNPolicy):
            return network.q_net(seen).cpu().numpy()
        if isinstance(network, QRDQNPolicy):
            return network.quantile_net(seen).mean(dim=1).cpu().numpy()
        if self.remembers:
            memory, starts = tuple(map(torch.as_tensor, self.memory)), torch.zeros(len(seen))
            choice, self.memory = network.get_distribution(seen, memory, starts)
        else:
            choice = network.get_distribution(seen)
        return choice.distribution.logits.cpu().numpy()

    def digest(self) -> str:
        """A hash of its weights as they stand."""
        digest = hashlib.sha256(self.counts.encode())
        for tensor in self.network.state_dict().values():
            digest.update(tensor.float().cpu().numpy().tobytes())
        return digest.hexdigest()


def as_policy(model: BaseAlgorithm | BasePolicy) -> Policy:
    """A live model, or its policy, as a policy of ours. A recurrent one is a `Stateful` agent.

    It takes true observations, and shows them as its environment did.
    """
    return live_agent(model, "the model").as_policy()


def live_agent(model: BaseAlgorithm | BasePolicy, name: str) -> ModelAgent:
    check_spaces(name, model.observation_space, model.action_space)
    noted = _note(model).get("counts", SHOWN)
    if isinstance(model, BasePolicy):
        return ModelAgent(model, noted)
    optimizer = getattr(model.policy, "optimizer", None)
    traces = Traces(
        model._last_obs,
        getattr(model.get_vec_normalize_env(), "norm_obs", False)
        or (model._last_original_obs is not None and not isinstance(model, OffPolicyAlgorithm)),
        optimizer.state_dict()["state"] if optimizer else {},
    )
    traces.check_raw(name)
    # The policy alone can go to workers. The algorithm holds its environment and its logger too.
    is_overridden = not model.predict.__module__.startswith(("stable_baselines3.", "sb3_contrib."))
    own_predict = model.predict if is_overridden else None
    return ModelAgent(model.policy, traces.counts(noted), own_predict=own_predict)


def game_of(model: BaseAlgorithm | BasePolicy) -> TrainedFor:
    return TrainedFor.of(_note(model))


def _note(model: BaseAlgorithm | BasePolicy) -> dict[str, Any]:
    """What its environment says of the game. A loaded model's own space may be an earlier one's."""
    space = (getattr(model, "env", None) or model).observation_space
    return getattr(space, "game", {})


@contextlib.contextmanager
def _evaluating(network: BasePolicy) -> Iterator[None]:
    modes = {module: module.training for module in network.modules()}
    network.set_training_mode(False)
    try:
        yield
    finally:
        for module, was_training in modes.items():
            module.training = was_training
