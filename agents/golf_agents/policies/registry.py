"""The names of policies. They are parsed here and nowhere else."""

import os
from pathlib import Path

from golf_agents.policies.protocol import Policy
from golf_agents.policies.specs import (
    BuiltIn,
    PolicySpec,
    RecordsFile,
    SavedModel,
    Solver,
    Trained,
    UserCode,
)
from golf_agents.pretrained import SHIPPED, shipped_folder
from golf_env.checks import integer
from golf_env.rules import check_objective, check_rules

_BASELINES = {
    "random": "simple:Random",
    "greedy": "simple:Greedy",
    "deepest": "simple:Deepest",
    "longest-chain": "simple:LongestChain",
    "tips": "tips:Tips",
    "rollouts": "rollouts:Rollouts",
}
BASELINES = tuple(_BASELINES)
OPTIMAL = "optimal"
BUILT_IN = (*BASELINES, *SHIPPED, OPTIMAL)

_TIPS_WITHOUT = "tips-without-"  # and terms joined by +
_SEARCH = "+search"  # after an afterstate training folder


def load_policy(
    name: str | Path, rules: str = "strict", seed: int = 0, *, objective: str = "strokes"
) -> Policy:
    """The policy `policy(observations, masks) -> actions` with this name.

    A name is a baseline, a shipped agent, `optimal`, a training folder, an SB3 `.zip`,
    `module:name` or `file.py:name`. The last three run code from the file, so they must be trusted.
    `objective` is what `optimal` plays for.
    """
    return parse_policy(name, rules, objective)[1].load(integer("seed", seed, 0))


def parse_policy(
    name: str | os.PathLike[str], rules: str, objective: str = "strokes"
) -> tuple[str, PolicySpec]:
    """The label and the spec for `POLICY` or `label=POLICY`. A path is never a built-in name."""
    if not isinstance(name, str | os.PathLike):
        raise TypeError(f"a policy's name must be text or a path, not {name!r}")
    check_rules(rules)
    check_objective(objective)
    text = os.fspath(name)
    if not isinstance(name, str):
        label = os.path.join(os.curdir, text) if _built_in(text, rules, objective) else text
        return label, _users_own(label, rules)
    label = text
    if "=" in text and not os.path.exists(text.removesuffix(_SEARCH)):
        label, _, text = text.partition("=")
        if not label or not text:
            raise ValueError(f"cannot read {name!r}: write label=POLICY")
    return label, _built_in(text, rules, objective) or _users_own(text, rules)


def _built_in(name: str, rules: str, objective: str) -> PolicySpec | None:
    if name == OPTIMAL:
        return Solver(name, rules, objective)
    if name in _BASELINES:
        return BuiltIn(name, rules, _BASELINES[name])
    if name.startswith(_TIPS_WITHOUT):
        terms = tuple(name.removeprefix(_TIPS_WITHOUT).split("+"))
        return BuiltIn(name, rules, _BASELINES["tips"], (terms,))
    if name in SHIPPED:
        _, lookahead, plays_for = SHIPPED[name]
        return Trained(name, rules, shipped_folder(name, rules), lookahead, plays_for, shipped=True)
    return None


def _users_own(name: str, rules: str) -> PolicySpec:
    for folder in (name, name.removesuffix(_SEARCH)):
        if os.path.isdir(folder):
            return Trained(name, rules, Path(folder), lookahead=folder != name)
    if name.lower().endswith(".zip"):
        return SavedModel(name, rules, Path(name))
    if name.lower().endswith((".jsonl", ".json")):
        return RecordsFile(name, rules, Path(name))
    source, _, attribute = name.rpartition(":")
    if source:
        return UserCode(name, rules, source, attribute)
    raise ValueError(
        f"unknown policy {name!r}: give one of {', '.join(BUILT_IN)}, a training folder, "
        "an SB3 .zip, module:name, file.py:name or a .jsonl of records"
    )
