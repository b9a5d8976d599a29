"""From a policy's name to a callable."""

import warnings
from pathlib import Path

from golf_agents.extras import require
from golf_agents.learners.folder import TrainingFolder
from golf_agents.policy import Policy
from golf_agents.pretrained import SHIPPED, shipped_folder
from golf_agents.user_code import import_policy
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
            return import_policy(f"golf_agents.baselines.{_BASELINES[name]}", rules, seed)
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
        return import_policy(name, rules, seed)
    raise ValueError(
        f"unknown policy {str(name)!r}: give one of {', '.join(BUILT_IN)}, "
        "a training folder, an SB3 .zip, module:name or file.py:name"
    )


def training_folder(name: str | Path, rules: str) -> TrainingFolder | None:
    """The folder behind a trained agent's name, or `None` for any other policy."""
    if isinstance(name, str) and name in BUILT_IN:
        return TrainingFolder(shipped_folder(name, rules)) if name in SHIPPED else None
    path = Path(name if Path(name).is_dir() else str(name).removesuffix(SEARCH))
    return TrainingFolder(path) if str(name) and path.is_dir() else None


def _load_trained(name: str | Path, folder: TrainingFolder, rules: str) -> Policy:
    trained_for = folder.config().rules
    require("train", f"the trained agent {name}")
    from golf_agents.learners.agents import load_agent

    if isinstance(name, str) and name in SHIPPED:
        policy = load_agent(folder, rules, SHIPPED[name].lookahead, SHIPPED[name].objective)
    else:
        policy = load_agent(folder, rules, lookahead=folder.path != Path(name))
    _warn_of_other_rules(str(name), trained_for, rules)
    return policy


def _warn_of_other_rules(name: str, trained_for: str, rules: str) -> None:
    if trained_for != rules:
        message = f"{name} was trained for {trained_for} rules, and is asked to play {rules}"
        warnings.warn(message, RulesWarning, stacklevel=4)
