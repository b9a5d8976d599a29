"""How the fixtures of a release are read from a package, both to write them and to test them."""

import dataclasses
import hashlib
import inspect

import numpy as np
import typer

import golf_agents
import golf_env
from golf_agents.cli.commands import app


def parameters(function):
    """Each parameter's name, kind and default, in order."""
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def _is_ours(thing):
    return getattr(thing, "__module__", "").startswith("golf_")


def python_names():
    """By dotted name: the parameters of a function, or `None` for anything else."""
    names = {}
    for package in (golf_env, golf_agents):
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


def flags():
    """By command, then by flag or argument: its default."""
    return {
        name: {
            flag: repr(option.default)
            for option in command.params
            for flag in (*option.opts, *option.secondary_opts)
        }
        for name, command in typer.main.get_command(app).commands.items()
    }


def play_on(env, steps=150):
    """A digest of all that an environment returns from here on, through several resets."""
    digest = hashlib.sha256()
    for step in range(steps):
        masks = getattr(env, "unwrapped", env).action_masks()
        actions = (masks * ((np.arange(8) + step) % 8 + 1)).argmax(axis=-1)
        observation, reward, ended, *_, info = env.step(actions)
        infos = info if isinstance(info, list) else [info]
        seen = observation["observations"] if isinstance(observation, dict) else observation
        counts = [each[key] for each in infos for key in ("strokes", "longest_streak")]
        for part in (seen, reward, ended, counts):
            digest.update(np.asarray(part, np.float64).tobytes())
        if env.render_mode:
            digest.update(repr(env.render()).encode())
        if np.ndim(ended) == 0 and ended:
            env.reset()
    return digest.hexdigest()[:16]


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
