"""How the fixtures of a release are read from a package, both to write them and to test them."""

import dataclasses
import hashlib
import inspect
import json
import re
from pathlib import Path

import numpy as np
import torch
import typer

import golf_agents
import golf_env
import golf_env.model
from golf_agents.cli.commands import app
from golf_agents.policies.registry import parse_policy


def parameters(function):
    """Each parameter's name, kind and default, in order."""
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def _is_ours(thing):
    return getattr(thing, "__module__", "").startswith("golf_")


def python_names(packages=(golf_env, golf_env.model, golf_agents)):
    """By dotted name: the parameters of a function, or `None` for anything else."""
    names = {}
    for package in packages:
        for name in package.__all__:
            thing, dotted = getattr(package, name), f"{package.__name__}.{name}"
            is_error = inspect.isclass(thing) and issubclass(thing, Exception)
            names[dotted] = parameters(thing) if callable(thing) and not is_error else None
            if inspect.isclass(thing):
                fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
                own = [key for base in thing.__mro__ if _is_ours(base) for key in vars(base)]
                for key in [*(field.name for field in fields), *own]:
                    member = getattr(thing, key, None)
                    if not key.startswith("_"):
                        is_method = callable(member) and _is_ours(member)
                        names[f"{dotted}.{key}"] = parameters(member) if is_method else None
    return names


def broken_names(before, now):
    """The names that are gone, or that no longer take the calls that they took."""
    return [
        name
        for name, old in before.items()
        if name not in now or (old and not _takes_the_same_calls(old, now[name] or []))
    ]


def not_in_the_changelog(names):
    changelog = (Path(__file__).parents[1] / "CHANGELOG.md").read_text()
    newest = changelog.split("\n## ")[1]
    words = set(re.findall(r"--[\w-]+|\w+", " ".join(re.findall("`.*?`", newest, re.DOTALL))))
    return [name for name in names if name.rpartition(".")[2] not in words]


def _takes_the_same_calls(before, now):
    """Old parameters keep their names, places and defaults, and each new one is optional."""
    placed = [each for each in before if each[1] == "POSITIONAL_OR_KEYWORD"]
    added = [each for each in now if each not in before]
    return (
        now[: len(placed)] == placed
        and all(each in now for each in before)
        and all(default is not None or kind.startswith("VAR") for _, kind, default in added)
    )


def flags():
    """By command, then by flag or argument: its default."""
    commands = dict(typer.main.get_command(app).commands)
    for name, group in list(commands.items()):
        commands |= {f"{name} {sub}": each for sub, each in getattr(group, "commands", {}).items()}
    return {
        name: {
            flag: repr(option.default)
            for option in command.params
            for flag in (*option.opts, *option.secondary_opts)
        }
        for name, command in commands.items()
    }


def play_on(env, steps=150):
    """A digest of all that an environment returns and records from here on, through resets."""
    digest, base = hashlib.sha256(), getattr(env, "unwrapped", env)
    in_words = isinstance(env, golf_env.TextInterface)
    for step in range(steps):
        actions = (base.action_masks() * ((np.arange(8) + step) % 8 + 1)).argmax(axis=-1)
        if in_words:
            actions = "Move: draw" if actions == golf_env.DRAW else f"Move: column {actions}"
        seen, reward, ended, *_, info = env.step(actions)
        infos = info if isinstance(info, list) else [info]
        assert isinstance(info, list) or seen in env.observation_space
        if in_words:  # the wording is free to change
            seen = base.game.observation()
        elif isinstance(seen, dict):
            seen = seen["observations"] if "observations" in seen else np.hstack([*seen.values()])
        counts = [each[key] for each in infos for key in ("strokes", "longest_streak")]
        for part in (seen, reward, ended, counts):
            digest.update(np.asarray(part, np.float64).tobytes())
        if env.render_mode:
            digest.update(repr(env.render()).encode())
        if np.ndim(ended) == 0 and ended:
            env.reset()
    if (recording := Path("played.jsonl")).exists():
        for record in map(json.loads, recording.read_text().splitlines()):
            digest.update(json.dumps(_as_digested(record), sort_keys=True).encode())
        recording.unlink()
    return digest.hexdigest()[:16]


def _as_digested(record):
    """The stored digests hold each record in the oldest format that says the same."""
    record.pop("launch", None)
    has_lapses = record.get("unfinished") or record.get("fallback_moves")
    return record | {"format": 3 if has_lapses else 2 if "size" in record else 1}


def fingerprint(name, rules):
    return parse_policy(name, rules)[1].fingerprint()


def hands_of(policy, rules, deals, size="full", seed=0):
    """Each deal's actions, as a string of digits."""
    result = golf_agents.compare({"it": policy}, rules, deals, seed, size=size, workers=1)["it"]
    return ["".join(map(str, result.record(i)["actions"])) for i in range(len(result.deals))]


def play_of(name, rules, deals, size):
    """A shipped agent's hands, in float32 on any processor.

    A small change to a search alters few hands. So this also has the search's settings, and the
    number and total cost of the runs that stayed on its shortlists.
    """
    policy, shortlisted = golf_agents.load_policy(name, rules), []
    policy._network.precision = torch.float32
    if weigh := getattr(policy, "costs", None):

        def noted(positions, runs):
            costs = weigh(positions, runs)
            shortlisted.extend(costs[np.isfinite(costs)].tolist())
            return costs

        policy.costs = noted
    searches = hasattr(policy, "_search") and policy._search.passes
    return {
        "hands": hands_of(policy, rules, deals, size),
        "shortlisted": len(shortlisted),
        "cost": round(sum(shortlisted), 5),
        "search": _settings_of(policy._search) if searches else None,
    }


def _settings_of(search):
    passes = [[*each.margins, *each.stretches] for each in search.passes]
    return [*passes, search.shortlist, *map(str, search.in_doubt)]


def fixed_positions():
    """Observations from early, in the middle of and late in three hands."""
    observations = []
    for deal in (20_001, 20_002, 20_003):
        game = golf_env.Game.from_deal(deal, "wrap")
        for move in range(31):
            if move % 15 == 0:
                observations.append(game.observation())
            game.step(game.legal_actions()[0])
    return np.array(observations)
