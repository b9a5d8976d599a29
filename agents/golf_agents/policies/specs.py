"""A policy's name, taken apart: one class for each way of loading a policy.

A spec is small and can be pickled. It knows how to load its policy, which of the user's files
that takes, and a fingerprint that changes when they do. `registry.parse_policy` makes them, and
runs none of the user's code.
"""

import functools
import hashlib
import tempfile
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from golf_agents._support.extras import require
from golf_agents.learners.folder import TrainingFolder
from golf_agents.objectives import Objective
from golf_agents.policies.protocol import Policy, TrainedFor
from golf_agents.policies.user_code import import_policy, instantiate, is_sb3, source_file
from golf_agents.policies.views import SHOWN
from golf_agents.pretrained.searches import NO_SEARCH, Search

if TYPE_CHECKING:
    from golf_agents.policies.sb3_agents import ModelAgent


class RulesWarning(UserWarning):
    """An agent is playing rules, or a size, that it was not trained for."""


@dataclass(frozen=True)
class PolicySpec:
    name: str  # as the user wrote it
    rules: str
    _: KW_ONLY
    identity: str = ""  # for its fingerprint: what it is, beside what its file holds
    files: tuple[Path, ...] = ()  # the user's files that loading reads
    folder: TrainingFolder | None = field(default=None, compare=False)
    trained_for: TrainedFor = TrainedFor()  # noqa: RUF009
    is_ours: bool = False  # this package's code makes its choices, which then cannot see the stock
    is_solver: bool = False  # it chooses by exact values, and so tables and charts mark it
    stream: int = 0  # each suffix moves it on, and so samples with random bits of its own

    @property
    def own_rules(self) -> str:
        """Those that it was trained for, if any. A shipped agent may have no network for others."""
        return self.folder.config().rules if self.folder else self.trained_for.rules or self.rules

    def load(self, seed: int = 0) -> Policy:
        raise NotImplementedError

    def fingerprint(self) -> str:
        """A hash of what the policy is, wherever its files lie. Files of records store it."""
        return short_hash(self.identity, self.folder.weights_file if self.folder else None)

    def packed(self) -> "PolicySpec":
        """The same policy with its files inside it, for workers that share no disk."""
        contents = tuple((path.name, path.read_bytes()) for path in self.files)
        return _Packed.around(self, contents=contents, files=()) if contents else self

    def moved_to(self, place: Path) -> Self:
        """The same policy, with copies of its `files` in that folder."""
        files = tuple(place / file.name for file in self.files)
        return replace(self, files=files, folder=self.folder and TrainingFolder(place))


@dataclass(frozen=True)
class BuiltIn(PolicySpec):
    """A class in this package, which is built with rules, a seed and any further arguments."""

    make: Callable[..., Policy]
    arguments: tuple[object, ...] = ()
    is_ours: bool = field(default=True, kw_only=True)

    def load(self, seed: int = 0) -> Policy:
        return self.make(self.rules, seed, *self.arguments)


class Solver(BuiltIn):
    """`optimal`."""


@dataclass(frozen=True)
class Trained(PolicySpec):
    """The agent in a training folder. One that ships has no `files`, and knows no game."""

    objective: Objective
    search: Search = NO_SEARCH
    is_ours: bool = field(default=True, kw_only=True)

    def load(self, seed: int = 0) -> Policy:
        require("train", f"the trained agent {self.name}")
        from golf_agents.policies.trained import load_agent

        assert self.folder
        return load_agent(self.folder, self.rules, self.search, self.objective)


@dataclass(frozen=True)
class SavedModel(PolicySpec):
    """An SB3 `.zip`."""

    trust: bool
    masked: bool = False
    is_ours: bool = field(default=True, kw_only=True)

    def load(self, seed: int = 0) -> Policy:
        return replace(self._agent(), masked=self.masked).as_policy()

    def fingerprint(self) -> str:
        """A hash of the file alone stands for the best legal action, with the counts shown."""
        agent = self._agent()
        unmasked = "" if self.masked or agent.takes_masks else "unmasked"
        return short_hash(unmasked + agent.counts * (agent.counts != SHOWN), self.files[0])

    def _agent(self) -> "ModelAgent":
        require("train", "an SB3 .zip")
        from golf_agents.policies.sb3_zip import load_zip

        return load_zip(self.files[0], trust=self.trust)


@dataclass(frozen=True)
class RecordsFile(PolicySpec):
    """Hands that were played elsewhere. They can be scored and watched, and cannot play on."""

    path: Path

    def load(self, seed: int = 0) -> Policy:
        raise ValueError(f"{self.name} holds played hands, and cannot choose a move: give a policy")


@dataclass(frozen=True)
class UserCode(PolicySpec):
    """`module:attribute` or `file.py:attribute`. An installed module has no `files`."""

    source: str
    attribute: str

    def load(self, seed: int = 0) -> Policy:
        return instantiate(import_policy(self.source, self.attribute), self.name, self.rules, seed)

    def fingerprint(self) -> str:
        return short_hash(self.attribute, source_file(self.source))

    def moved_to(self, place: Path) -> Self:
        return replace(self, source=str(place / self.files[0].name))


@dataclass(frozen=True)
class InMemory(PolicySpec):
    """A callable, a class that is built with `rules=` and `seed=`, or a live SB3 model."""

    policy: Any

    def __post_init__(self) -> None:
        if is_sb3(self.policy):  # at once, since a whole model cannot be sent to workers
            from golf_agents.policies.sb3_agents import game_of, live_agent

            agent, game = live_agent(self.policy, f"policy {self.name}"), game_of(self.policy)
            vars(self).update(policy=agent.as_policy(), trained_for=game, identity=agent.digest())

    def load(self, seed: int = 0) -> Policy:
        return instantiate(self.policy, self.name, self.rules, seed)

    def fingerprint(self) -> str:
        name = getattr(self.policy, "__qualname__", type(self.policy).__qualname__)
        return short_hash(name + self.identity)


@dataclass(frozen=True)
class Derived(PolicySpec):
    """A policy that is made from another."""

    base: PolicySpec

    @classmethod
    def around(cls, base: PolicySpec, **changes: Any) -> Self:
        """With all that `base` says of itself, but for these fields."""
        shared = {each.name: getattr(base, each.name) for each in fields(PolicySpec)}
        return cls(base=base, **shared | changes)

    def moved_to(self, place: Path) -> Self:
        return replace(self, base=self.base.moved_to(place))


_Contents = tuple[tuple[str, bytes], ...]


@dataclass(frozen=True)
class _Packed(Derived):
    contents: _Contents

    def load(self, seed: int = 0) -> Policy:
        return self._unpacked().load(seed)

    def fingerprint(self) -> str:
        return self._unpacked().fingerprint()

    def _unpacked(self) -> PolicySpec:
        return self.base.moved_to(Path(_write_out(self.contents).name))


@functools.lru_cache(maxsize=16)
def _write_out(contents: _Contents) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    for name, content in contents:
        Path(folder.name, name).write_bytes(content)
    return folder


def short_hash(identity: str, file: Path | None = None) -> str:
    return hashlib.sha256(identity.encode() + (file.read_bytes() if file else b"")).hexdigest()[:8]
