"""A model that SB3 saved, as an agent. Only what play needs is read, so no schedule is."""

import io
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch

from golf_agents.policies.pickles import NeedsTrust
from golf_agents.policies.sb3_agents import ModelAgent
from golf_agents.policies.sb3_files import ModelFile
from golf_agents.policies.sb3_inputs import Traces, check_spaces
from golf_agents.policies.user_code import import_from_here
from golf_agents.policies.views import SHOWN
from golf_env.observation import CELLS


def load_zip(path: Path, *, trust: bool) -> ModelAgent:
    file = ModelFile(path, trust=trust)
    if trust:
        import_from_here()  # the zip may name a class of the user's, such as a features extractor
    seen, actions = file.attribute("observation_space"), file.attribute("action_space")
    check_spaces(path, seen, actions)
    policy_class = file.attribute("policy_class")
    keywords = file.attribute("policy_kwargs", without=("optimizer_class", "optimizer_kwargs"))
    last = file.attribute("_last_obs")
    with file.reading():
        weights = _tensors(file, "policy.pth")
        # Only VecNormalize sets this in an on-policy model. One with a replay buffer always has it.
        is_suspect = file.data.get("_last_original_obs") and "buffer_size" not in file.data
        rows = None if last is None else np.reshape(last, (-1, CELLS))
        traces = Traces(rows, bool(is_suspect), _averages(file))
    traces.check_raw(path)
    with file.reading():
        counts = traces.counts(getattr(seen, "game", {}).get("counts", SHOWN))
    try:
        with torch.random.fork_rng([]):  # loading must not disturb the caller's random numbers
            network = policy_class(seen, actions, lambda _: 0.0, **keywords)
        network.load_state_dict(weights)
    except Exception as error:
        raise ValueError(
            f"cannot rebuild the network in {path}; has a class of its changed? {error!r:.200}"
        ) from error
    return ModelAgent(network, counts)


def _averages(file: ModelFile) -> Any:
    try:
        return _tensors(file, "policy.optimizer.pth")["state"]
    except (KeyError, NeedsTrust):  # play does not depend on them
        return {}


def _tensors(file: ModelFile, name: str) -> Any:
    try:
        return torch.load(io.BytesIO(file.member(name)), "cpu", weights_only=not file.trust)
    except pickle.UnpicklingError as error:
        if file.trust:
            raise
        raise NeedsTrust(f"more than tensors in its {name}") from error
