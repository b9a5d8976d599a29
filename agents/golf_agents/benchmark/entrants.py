"""Who takes part in a comparison: policies with their labels, in a form that workers can build."""

import functools
import hashlib
import os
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
from golf_agents.user_code import instantiate, source_file

Source = str | os.PathLike[str] | Policy
Policies = Source | Iterable[Source] | Mapping[str, Source | Iterable[Source]]


@dataclass(frozen=True)
class Entrant:
    label: str
    source: str | Policy | None  # a name, a callable, or None if there are only records
    run: int = 0  # which of the policies that share this label
    fingerprint: str = ""  # of the policy's own files, so that two versions are never mixed
    recorded: Recorded = field(default_factory=dict)
    files: tuple[tuple[str, bytes], ...] = ()  # for workers that share no disk

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (cloudpickle.dumps(vars(self)),)  # so that lambdas reach workers too

    def build(self, rules: str, seed: int) -> Policy:
        assert self.source is not None
        if not isinstance(self.source, str):
            return instantiate(self.source, self.label, rules, seed)
        name = os.path.join(_unpacked(self.files).name, self.source) if self.files else self.source
        with warnings.catch_warnings(action="ignore", category=registry.RulesWarning):
            policy = registry.load_policy(name, rules, seed)  # `enter` has warned already
        if _fingerprint(name, rules) != self.fingerprint:
            raise ValueError(f"policy {self.label} is not the same as when the comparison began")
        return policy

    def packed(self, rules: str) -> "Entrant":
        """The same entrant, carrying the user's files that its name points to."""
        name = self.source
        if not isinstance(name, str) or name in registry.BUILT_IN:
            return self
        if folder := registry.training_folder(name, rules):
            paths = {f"agent/{p.name}": p for p in (folder.manifest_file, folder.weights_file)}
            name = "agent" + registry.SEARCH * (folder.path != Path(name))
        elif name.lower().endswith(".zip"):
            paths, name = {"model.zip": Path(name)}, "model.zip"
        elif (file := source_file(name)) and (".py:" in name or file.parent == Path.cwd()):
            paths, name = {"policy.py": file}, f"policy.py:{name.rpartition(':')[2]}"
        else:
            return self  # an installed module
        files = tuple((relative, path.read_bytes()) for relative, path in paths.items())
        return replace(self, source=name, files=files)


def _unpickle(data: bytes) -> Entrant:
    return Entrant(**cloudpickle.loads(data))


@functools.lru_cache(maxsize=16)
def _unpacked(files: tuple[tuple[str, bytes], ...]) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    for relative, content in files:
        Path(folder.name, relative).parent.mkdir(exist_ok=True)
        Path(folder.name, relative).write_bytes(content)
    return folder


def _fingerprint(source: str | Policy, rules: str) -> str:
    """A hash of what a policy is, wherever its files lie."""
    file: Path | None = None
    if not isinstance(source, str):
        identity = getattr(source, "__qualname__", type(source).__qualname__)
    elif folder := registry.training_folder(source, rules):
        searches = str(folder.path != Path(source))
        identity, file = source if source in registry.BUILT_IN else searches, folder.weights_file
    elif source.lower().endswith(".zip"):
        identity, file = "", Path(source)
    else:
        identity, file = source.rpartition(":")[2], source_file(source)
    return hashlib.sha256(identity.encode() + (file.read_bytes() if file else b"")).hexdigest()[:8]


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
        instantiate(source, label, rules, 0)
    return [Entrant(label, source, fingerprint=_fingerprint(source, rules))]


def _labelled(policies: Policies) -> Iterator[tuple[str, str | Policy]]:
    if isinstance(policies, Mapping):
        for label, sources in policies.items():
            if not isinstance(label, str) or not label:
                raise ValueError(f"a label must be some text, not {label!r}")
            yield from ((label, source) for source in _each(sources))
        return
    times_used = Counter[str]()
    for source in _each(policies):
        if not isinstance(source, str):  # nobody chose its label, so it shares it with no other
            label = getattr(source, "__name__", type(source).__name__)
            times_used[label] += 1
            yield label + f" {times_used[label]}" * (times_used[label] > 1), source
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
