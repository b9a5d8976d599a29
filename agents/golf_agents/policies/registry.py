"""The names of policies. They are parsed here and nowhere else."""

import os
import re
import warnings
from pathlib import Path
from typing import NamedTuple

from golf_agents._support.outputs import RECORDS
from golf_agents.learners.folder import TrainingFolder
from golf_agents.objectives import HOLING_OUT, as_objective
from golf_agents.policies import sb3_files, simple
from golf_agents.policies.optimal import Optimal
from golf_agents.policies.protocol import Policy, TrainedFor
from golf_agents.policies.rollouts import Rollouts
from golf_agents.policies.specs import (
    BuiltIn,
    PolicySpec,
    RecordsFile,
    RulesWarning,
    SavedModel,
    Solver,
    Trained,
    UserCode,
)
from golf_agents.policies.suffixes import SUFFIXES, Suffix, with_exact_ending
from golf_agents.policies.tips import Tips
from golf_agents.pretrained import (
    FINISHERS,
    LATEST,
    LATEST_FINISHERS,
    SHIPPED,
    shipped_folder,
    without_version,
)
from golf_env.checks import integer
from golf_env.rules import check_rules

_BASELINES: dict[str, type] = {
    "random": simple.Random,
    "greedy": simple.Greedy,
    "deepest": simple.Deepest,
    "longest-chain": simple.LongestChain,
    "tips": Tips,
    "rollouts": Rollouts,
}
BASELINES = tuple(_BASELINES)
"""The names of the policies that need no training, from the weakest to the strongest."""
OPTIMAL = "optimal"
BUILT_IN = (*BASELINES, *LATEST, *LATEST_FINISHERS, OPTIMAL)

_TIPS_WITHOUT = "tips-without-"  # and terms joined by +


class _Asked(NamedTuple):
    rules: str
    objective: str
    trust: bool


def load_policy(
    name: str | Path,
    rules: str | None = None,
    seed: int = 0,
    *,
    objective: str = "strokes",
    trust: bool = False,
) -> Policy:
    """The policy with this name.

    Args:
        name: a baseline, a shipped agent, `optimal`, a training folder, an SB3 `.zip`,
            `module:name` or `file.py:name`, with any suffixes, such as `+10%random`.
        rules: the rule set to play. By default it is the one that the folder or zip was trained
            for, and else `strict`.
        seed: for the policies that leave something to chance.
        objective: `strokes` or `win`: what `optimal`, `near-optimal` and `+exact12` play for.
        trust: let a zip run its own pickled code.

    Returns:
        A function `policy(observations, masks)` that gives an action for each row. Only your own
        code may give probabilities instead. A recurrent model gives a `Stateful` agent.
    """
    _, spec = parse_policy(name, rules, objective, trust=trust)
    if (own := spec.own_rules) != spec.rules:
        message = f"{spec.name} was trained for {own} rules, and is asked to play {spec.rules}"
        warnings.warn(message, RulesWarning, stacklevel=2)
    return spec.load(integer("seed", seed, 0))


def parse_policy(
    name: str | os.PathLike[str],
    rules: str | None = None,
    objective: str = "strokes",
    *,
    trust: bool = False,
) -> tuple[str, PolicySpec]:
    """The label and the spec for `POLICY` or `label=POLICY`. With no rules, it plays its own.

    A name in `BUILT_IN` is always the built-in policy, and a `Path` never is. Any other text is a
    file or folder if one exists, before its label, suffixes, letter case or version is read.
    """
    if not isinstance(name, str | os.PathLike):
        raise TypeError(f"a policy's name must be text or a path, not {name!r}")
    if not isinstance(trust, bool):
        raise TypeError(f"trust must be True or False, not {trust!r}")
    if rules is None:
        label, spec = parse_policy(name, "strict", objective, trust=trust)
        if spec.trained_for.rules in (None, spec.rules):
            return label, spec
        rules = spec.trained_for.rules
    asked = _Asked(check_rules(rules), as_objective(objective), trust)
    label = text = os.fspath(name)
    if not isinstance(name, str):
        if _built_in(_without_suffixes(text), asked):
            label = os.path.join(os.curdir, text)
        return label, _spec_of(label, asked, is_path=True)
    if "=" in text and not os.path.exists(_without_suffixes(text)):
        label, _, text = text.partition("=")
        if not label or not text:
            raise ValueError(f"cannot read {name!r}: write label=POLICY")
    spec = _spec_of(text, asked)
    return spec.name if label == name else label, spec


def _spec_of(text: str, asked: _Asked, *, is_path: bool = False) -> PolicySpec:
    if found := _last_suffix(text):
        rest, suffix, match = found
        base = _spec_of(rest, asked, is_path=is_path)
        if isinstance(base, RecordsFile):
            raise ValueError(f"{base.name} holds played hands, so no suffix can change them")
        return suffix.make(f"{base.name}+{match[0]}", base, asked.objective, *match.groups())
    exists = os.path.exists(text)
    is_own = is_path or (exists and text not in BUILT_IN)
    if is_own or not (spec := _built_in(text.lower(), asked)):
        return _users_own(text, asked)
    if exists and TrainingFolder(text).manifest_file.exists():
        warnings.warn(f"{text} is the built-in policy: write ./{text} for the folder", stacklevel=4)
    return spec


def _last_suffix(text: str) -> tuple[str, Suffix, re.Match[str]] | None:
    """What comes before it, its row, and its match. A part of a file's name is no suffix."""
    rest, _, last = text.rpartition("+")
    for suffix in SUFFIXES if rest and not os.path.exists(text) else ():
        if match := re.fullmatch(suffix.pattern, last.lower()):
            return rest, suffix, match
    return None


def _without_suffixes(text: str) -> str:
    return _without_suffixes(found[0]) if (found := _last_suffix(text)) else text


def _built_in(name: str, asked: _Asked) -> PolicySpec | None:
    rules, objective, _ = asked
    if name == OPTIMAL:
        identity = f"{name} {objective}"
        return Solver(name, rules, Optimal, (objective,), identity=identity, is_solver=True)
    if name in _BASELINES:
        return BuiltIn(name, rules, _BASELINES[name], identity=name)
    if name.startswith(_TIPS_WITHOUT):
        terms = tuple(name.removeprefix(_TIPS_WITHOUT).split("+"))
        return BuiltIn(name, rules, Tips, (terms,), identity=name)
    if finisher := FINISHERS.get(name):
        opener = _shipped(finisher.opener_to_win, rules)
        if objective != HOLING_OUT or opener.own_rules != rules:
            opener = _shipped(finisher.opener, rules)
        return with_exact_ending(name, opener, objective, finisher.cards, finisher.values)
    return _shipped(name, rules) if name in SHIPPED else None


def _shipped(name: str, rules: str) -> Trained:
    agent, folder = SHIPPED[name], TrainingFolder(shipped_folder(name, rules))
    identity = without_version(name) + agent.mark  # versions that play alike share one
    search = agent.search_under(rules)
    return Trained(name, rules, agent.objective, search, identity=identity, folder=folder)


def _users_own(name: str, asked: _Asked) -> PolicySpec:
    """Its paths are absolute, since a policy that has loaded may change the working folder."""
    rules, path = asked.rules, Path(name).absolute()
    if os.path.isdir(name):
        config = (folder := TrainingFolder(path)).config()
        return Trained(
            name,
            rules,
            as_objective(config.objective),
            identity="False",  # as stored records have it
            files=(folder.manifest_file, folder.weights_file),
            folder=folder,
            trained_for=TrainedFor(config.rules, config.largest_size),
        )
    if name.lower().endswith(".zip"):
        game = sb3_files.trained_for(path)
        return SavedModel(name, rules, asked.trust, files=(path,), trained_for=game)
    if name.lower().endswith((".jsonl", ".json")) or RECORDS.matches(path):
        return RecordsFile(name, rules, path, files=(path,))
    source, _, attribute = name.rpartition(":")
    if source.endswith(".py"):
        file = Path(os.path.abspath(source))
        return UserCode(name, rules, str(file), attribute, files=(file,))
    if source:
        file = Path(f"{source}.py").absolute()
        return UserCode(name, rules, source, attribute, files=(file,) if file.is_file() else ())
    endings = f"; a name may end in {', '.join(each.example for each in SUFFIXES)}" * ("+" in name)
    raise ValueError(
        f"unknown policy {name!r}: give one of {', '.join(BUILT_IN)}, a training folder, "
        f"an SB3 .zip, module:name, file.py:name or a .jsonl of records{endings}"
    )
