"""Importing a user's policy from `module:name` or `file.py:name`."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from golf_agents.policies.protocol import Policy

USER_FAULTS = (Exception, SystemExit)  # a script's `sys.exit()` must not pass for our success

_policy_folders: list[str] = []  # of the files imported so far, the latest last


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def import_policy(source: str, attribute: str, kind: str = "policy") -> Callable[..., Any]:
    name = f"{source}:{attribute}"
    try:
        module = _import_file(Path(source)) if source.endswith(".py") else _import_module(source)
    except USER_FAULTS as error:
        raise ValueError(f"{kind} {name}: cannot import {source}: {describe(error)}") from error
    if not hasattr(module, attribute):
        raise ValueError(f"{kind} {name}: {source} has no {attribute!r}")
    return getattr(module, attribute)


def is_sb3(thing: object) -> bool:
    """Whether it is an SB3 model or policy. Asking imports no torch."""
    packages = {kind.__module__.partition(".")[0] for kind in type(thing).__mro__}
    return "stable_baselines3" in packages and hasattr(thing, "predict")


def instantiate(policy: Any, name: str, rules: str, seed: int) -> Policy:
    """A class is built with `rules=` and `seed=`. Anything else callable is the policy."""
    if isinstance(policy, type):
        try:
            policy = policy(rules=rules, seed=seed)
        except USER_FAULTS as error:
            raise ValueError(
                f"policy {name}: cannot be built with rules= and seed=: {describe(error)}"
            ) from error
    if is_sb3(policy):
        from golf_agents.policies.sb3_agents import live_agent

        return live_agent(policy, f"policy {name}").as_policy()
    if not callable(policy):
        raise ValueError(f"policy {name} is not callable as policy(observations, masks)")
    return policy


def source_file(source: str) -> Path | None:
    """The file behind a module that has been imported."""
    file = source if source.endswith(".py") else getattr(sys.modules.get(source), "__file__", None)
    return Path(file) if file else None


def import_from_here() -> None:
    """Let imports find the working folder's modules. `python -m` does, and a command does not."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def forget_file(path: str) -> None:
    """The next import of this `file.py` runs it again."""
    for name, module in list(sys.modules.items()):
        if name.startswith("golf_policy_") and module.__file__ == path:
            del sys.modules[name]


def _import_module(name: str) -> ModuleType:
    import_from_here()
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    path = path.resolve(strict=True)
    code = path.read_bytes()
    _prefer_modules_in(path.parent)
    name = f"golf_policy_{abs(hash((path, code)))}"  # an edited file loads afresh
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            exec(compile(code, path, "exec"), module.__dict__)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _prefer_modules_in(folder: Path) -> None:
    """Let a file import its neighbours, even if another policy's had the same names."""
    if _policy_folders[-1:] == [str(folder)] and str(folder) in sys.path:
        return
    if _policy_folders and _policy_folders[-1] in sys.path:
        sys.path.remove(_policy_folders[-1])
    sys.path.insert(0, str(folder))
    neighbours = {path.stem for path in folder.iterdir() if path.is_dir() or path.suffix == ".py"}
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        if top in neighbours:
            file = getattr(module, "__file__", None) or ""
            others = set(_policy_folders) - {str(folder)}
            if any(file.startswith(str(Path(other, top))) for other in others):
                del sys.modules[name]
    _policy_folders.append(str(folder))
