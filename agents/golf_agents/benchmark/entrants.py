"""Who takes part in a comparison: policies with their labels, in a form that workers can build."""

import contextlib
import hashlib
import os
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cloudpickle

from golf_agents import registry
from golf_agents.benchmark.record_files import Recorded, read_records
from golf_agents.policy import Policy

Source = str | os.PathLike[str] | Policy
Policies = Source | Iterable[Source] | Mapping[str, Source | Iterable[Source]]


@dataclass(frozen=True)
class Entrant:
    label: str
    source: str | Policy | None  # a name, a callable, or None if there are only records
    run: int = 0  # which of the policies that share this label
    recorded: Recorded = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)  # for workers that share no disk

    def __reduce__(self) -> tuple[Any, ...]:
        fields = self.label, self.source, self.run, self.recorded, self.files
        return _unpickle, (cloudpickle.dumps(fields),)  # so that lambdas reach workers too

    @contextlib.contextmanager
    def built(self, rules: str, seed: int) -> Iterator[Policy]:
        assert self.source is not None
        if not isinstance(self.source, str):
            yield registry.instantiate(self.source, self.label, rules, seed)
            return
        with contextlib.ExitStack() as stack:
            name = self.source
            if self.files:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                for relative, content in self.files.items():
                    (folder / relative).parent.mkdir(exist_ok=True)
                    (folder / relative).write_bytes(content)
                name = str(folder / name)
            with warnings.catch_warnings(action="ignore", category=registry.RulesWarning):
                policy = registry.load_policy(name, rules, seed)  # `enter` has warned already
            yield policy

    def packed(self, rules: str) -> "Entrant":
        """The same entrant, carrying the user's files that its name points to."""
        name = self.source
        if not isinstance(name, str) or name in registry.BUILT_IN:
            return self
        if folder := registry.training_folder(name, rules):
            paths = [folder.manifest_file, folder.weights_file]
            search = registry.SEARCH * name.endswith(registry.SEARCH)
            files = {f"agent/{path.name}": path.read_bytes() for path in paths}
            return replace(self, source="agent" + search, files=files)
        if name.lower().endswith(".zip"):
            return replace(self, source="model.zip", files={"model.zip": Path(name).read_bytes()})
        where, _, attribute = name.rpartition(":")
        if file := _own_file(where):
            return replace(
                self, source=f"policy.py:{attribute}", files={"policy.py": file.read_bytes()}
            )
        return self

    def fingerprint(self, rules: str) -> str:
        """Changes when the policy's name or its own file does, so stale records are not reused."""
        packed = self.packed(rules)
        kind = type(packed.source).__qualname__
        name = packed.source if isinstance(packed.source, str) else None
        digest = hashlib.sha256((name or getattr(packed.source, "__qualname__", kind)).encode())
        for relative, content in packed.files.items():
            if not relative.endswith("manifest.json"):  # it gains notes; the weights are the agent
                digest.update(content)
        return digest.hexdigest()[:8]


def _unpickle(data: bytes) -> Entrant:
    return Entrant(*cloudpickle.loads(data))


def _own_file(where: str) -> Path | None:
    """A policy's file, or a lone module in the working folder. Installed ones stay put."""
    if where.endswith(".py"):
        return Path(where)
    file = getattr(sys.modules.get(where), "__file__", None)
    return Path(file) if file and Path(file) == Path.cwd() / f"{where}.py" else None


def enter(policies: Policies, rules: str) -> list[Entrant]:
    """Label the policies, and load each once so that a bad one fails before any play."""
    entrants, runs = [], Counter[str]()
    for label, source in _labelled(policies):
        for entrant in _entrants_of(label, source, rules):
            entrants.append(replace(entrant, run=runs[entrant.label]))
            runs[entrant.label] += 1
    if not entrants:
        raise ValueError("give at least one policy")
    return entrants


def _entrants_of(label: str, source: str | Policy, rules: str) -> list[Entrant]:
    if isinstance(source, str) and source.lower().endswith(".jsonl"):
        players = read_records(Path(source), rules)
        several = len({player.policy for player in players}) > 1
        return [
            Entrant(f"{label}:{player.policy}" if several else label, None, recorded=recorded)
            for player, recorded in players.items()
        ]
    if isinstance(source, str):
        registry.load_policy(source, rules)
    else:
        registry.instantiate(source, label, rules, 0)
    return [Entrant(label, source)]


def _labelled(policies: Policies) -> Iterator[tuple[str, str | Policy]]:
    if isinstance(policies, Mapping):
        for label, sources in policies.items():
            if not isinstance(label, str) or not label:
                raise ValueError(f"a label must be some text, not {label!r}")
            yield from ((label, source) for source in _each(sources))
        return
    for source in _each(policies):
        if not isinstance(source, str):
            yield getattr(source, "__name__", type(source).__name__), source
        elif "=" in source and not os.path.exists(source.removesuffix(registry.SEARCH)):
            label, _, name = source.partition("=")
            if not label or not name:
                raise ValueError(f"cannot read {source!r}: write label=POLICY")
            yield label, name
        else:
            yield source, source


def _each(sources: Any) -> list[str | Policy]:
    alone = isinstance(sources, str) or callable(sources) or not isinstance(sources, Iterable)
    listed = [sources] if alone else list(sources)
    return [_path_as_name(each) if isinstance(each, os.PathLike) else each for each in listed]


def _path_as_name(path: os.PathLike[str]) -> str:
    """A folder called `ppo` must not be taken for the shipped agent."""
    name = os.fspath(path)
    built_in = name in registry.BUILT_IN or name.startswith(registry.TIPS_WITHOUT)
    return os.path.join(os.curdir, name) if built_in else name
