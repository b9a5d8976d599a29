"""From a policy's name to a callable."""

import importlib
import importlib.util
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from golf_agents.extras import require
from golf_agents.learners.folder import TrainingFolder
from golf_agents.policy import Policy
from golf_agents.pretrained import SHIPPED, shipped_folder
from golf_env.checks import integer
from golf_env.rules import check_rules

_BASELINES = {
    "random": "simple:Random",
    "greedy": "simple:Greedy",
    "deepest": "simple:Deepest",
    "longest-chain": "simple:LongestChain",
    "tips": "tips:Tips",
    "rollouts": "rollouts:Rollouts",
}
BASELINES = tuple(_BASELINES)
BUILT_IN = (*BASELINES, *SHIPPED)
TIPS_WITHOUT = "tips-without-"  # and a term's name
SEARCH = "+search"  # after an afterstate training folder


class RulesWarning(UserWarning):
    """An agent is playing rules that it was not trained for."""


def load_policy(name: str | Path, rules: str = "strict", seed: int = 0) -> Policy:
    """The policy `policy(observations, masks) -> actions` with this name.

    A name is a baseline, a shipped agent, a training folder, an SB3 `.zip`, `module:name` or
    `file.py:name`. The last three run code from the file, so they must be trusted.
    """
    if not isinstance(name, str | Path):
        raise TypeError(f"a policy's name must be text or a path, not {name!r}")
    check_rules(rules)
    seed = integer("seed", seed, 0)
    if isinstance(name, str):
        if name in _BASELINES:
            return _build(f"golf_agents.baselines.{_BASELINES[name]}", rules, seed)
        if name.startswith(TIPS_WITHOUT):
            from golf_agents.baselines.tips import Tips

            return Tips(rules, seed, without=name.removeprefix(TIPS_WITHOUT).split("+"))
    if (folder := training_folder(name, rules)) is not None:
        return _load_trained(name, folder, rules)
    if str(name).lower().endswith(".zip"):
        require("train", "an SB3 .zip")
        from golf_agents.learners.sb3_zip import load_zip

        agent = load_zip(Path(name))
        _warn_of_other_rules(str(name), agent.trained_for or rules, rules)
        return agent
    if isinstance(name, str) and name.rpartition(":")[0]:
        return _build(name, rules, seed)
    raise ValueError(
        f"unknown policy {str(name)!r}: give one of {', '.join(BUILT_IN)}, "
        "a training folder, an SB3 .zip, module:name or file.py:name"
    )


def training_folder(name: str | Path, rules: str) -> TrainingFolder | None:
    """The folder behind a trained agent's name, or `None` for any other policy."""
    if isinstance(name, str) and name in BUILT_IN:
        return TrainingFolder(shipped_folder(name, rules)) if name in SHIPPED else None
    path = Path(str(name).removesuffix(SEARCH))
    return TrainingFolder(path) if str(name) and path.is_dir() else None


def _load_trained(name: str | Path, folder: TrainingFolder, rules: str) -> Policy:
    trained_for = folder.config().rules
    require("train", f"the trained agent {name}")
    from golf_agents.learners.agents import load_agent

    if isinstance(name, str) and name in SHIPPED:
        policy = load_agent(folder, rules, SHIPPED[name].lookahead, SHIPPED[name].objective)
    else:
        policy = load_agent(folder, rules, lookahead=str(name).endswith(SEARCH))
    _warn_of_other_rules(str(name), trained_for, rules)
    return policy


def _warn_of_other_rules(name: str, trained_for: str, rules: str) -> None:
    if trained_for != rules:
        message = f"{name} was trained for {trained_for} rules, and is asked to play {rules}"
        warnings.warn(message, RulesWarning, stacklevel=4)


def _build(name: str, rules: str, seed: int) -> Policy:
    source, _, attribute = name.rpartition(":")
    try:
        module = _import_file(Path(source)) if source.endswith(".py") else _import_module(source)
    except Exception as error:
        raise ValueError(f"policy {name}: cannot import {source}: {describe(error)}") from error
    if not hasattr(module, attribute):
        raise ValueError(f"policy {name}: {source} has no {attribute!r}")
    return instantiate(getattr(module, attribute), name, rules, seed)


def instantiate(policy: Callable[..., Any], name: str, rules: str, seed: int) -> Policy:
    """A class is built with `rules=` and `seed=`. Anything else callable is the policy."""
    if isinstance(policy, type):
        try:
            policy = policy(rules=rules, seed=seed)
        except Exception as error:
            raise ValueError(
                f"policy {name}: cannot be built with rules= and seed=: {describe(error)}"
            ) from error
    if not callable(policy):
        raise ValueError(f"policy {name} is not callable as policy(observations, masks)")
    return policy


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _import_module(name: str) -> ModuleType:
    _also_look_in(Path.cwd())  # as `python -m` does, and an installed command does not
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    path = path.resolve(strict=True)
    name = f"golf_policy_{abs(hash((path, path.read_bytes())))}"  # an edited file loads afresh
    if name not in sys.modules:
        _also_look_in(path.parent)
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _also_look_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
