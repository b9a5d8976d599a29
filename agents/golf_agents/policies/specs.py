"""A policy's name, taken apart: one class for each kind of policy.

A spec is small and can be pickled. It knows how to load its policy, which of the user's files
that takes, and a fingerprint that changes when they do. `registry.parse_policy` makes them.
"""

import functools
import hashlib
import pkgutil
import tempfile
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from golf_agents._support.extras import require
from golf_agents.learners.folder import TrainingFolder
from golf_agents.objectives import Objective, as_objective
from golf_agents.policies import sb3_files
from golf_agents.policies.optimal import Optimal
from golf_agents.policies.protocol import Policy, TrainedFor
from golf_agents.policies.user_code import import_policy, instantiate, is_sb3, source_file
from golf_agents.policies.views import SHOWN
from golf_agents.pretrained import SHIPPED, without_version
from golf_agents.pretrained.searches import NO_SEARCH, Search

if TYPE_CHECKING:
    from golf_agents.policies.sb3_agents import ModelAgent


class RulesWarning(UserWarning):
    """An agent is playing rules, or a size, that it was not trained for."""


@dataclass(frozen=True)
class PolicySpec:
    name: str  # as the user wrote it
    rules: str

    def load(self, seed: int = 0) -> Policy:
        raise NotImplementedError

    @property
    def files(self) -> tuple[Path, ...]:
        """The user's files that loading reads."""
        return ()

    @property
    def folder(self) -> TrainingFolder | None:
        return None

    @property
    def trained_for(self) -> TrainedFor:
        """The rules and the size that it knows. Asking runs none of the user's code."""
        return TrainedFor()

    @property
    def is_ours(self) -> bool:
        """Whether this package's code makes its choices, which then cannot see the stock."""
        return isinstance(self, BuiltIn | Solver | Trained | SavedModel)

    @property
    def is_solver(self) -> bool:
        """Whether it works out exact values to choose by. Tables and charts mark such a policy."""
        return isinstance(self, Solver)

    def fingerprint(self) -> str:
        """A hash of what the policy is, wherever its files lie. Files of records store it."""
        return short_hash(self.name)

    def packed(self) -> "PolicySpec":
        """The same policy with its files inside it, for workers that share no disk."""
        contents = tuple((path.name, path.read_bytes()) for path in self.files)
        return (
            _Packed(self.name, self.rules, self, contents, self.trained_for) if contents else self
        )

    def moved_to(self, folder: Path) -> Self:
        """The same policy, with copies of its `files` in `folder`."""
        return self

    def _warn_unless_trained_for(self, rules: str) -> None:
        if rules != self.rules:
            message = (
                f"{self.name} was trained for {rules} rules, and is asked to play {self.rules}: "
                f"for its own game, pass --rules {rules}"
            )
            warnings.warn(message, RulesWarning, stacklevel=4)


@dataclass(frozen=True)
class BuiltIn(PolicySpec):
    """A class in this package, which is built with rules, a seed and any further arguments."""

    path: str  # module:class
    arguments: tuple[object, ...] = ()

    def load(self, seed: int = 0) -> Policy:
        return pkgutil.resolve_name(f"{__package__}.{self.path}")(self.rules, seed, *self.arguments)


@dataclass(frozen=True)
class Solver(PolicySpec):
    """`optimal`."""

    objective: str

    def load(self, seed: int = 0) -> Policy:
        return Optimal(self.rules, seed, self.objective)

    def fingerprint(self) -> str:
        return short_hash(f"optimal {self.objective}")


@dataclass(frozen=True)
class Trained(PolicySpec):
    """The agent in a user's training folder."""

    path: Path

    @property
    def folder(self) -> TrainingFolder:
        return TrainingFolder(self.path)

    @property
    def files(self) -> tuple[Path, ...]:
        return self.folder.manifest_file, self.folder.weights_file

    @property
    def trained_for(self) -> TrainedFor:
        config = self.folder.config()
        return TrainedFor(config.rules, config.largest_size)

    @property
    def objective(self) -> Objective:
        return as_objective(self.folder.config().objective)

    @property
    def search(self) -> Search:
        return NO_SEARCH

    def load(self, seed: int = 0) -> Policy:
        return self.load_with(self.search)

    def load_with(self, search: Search) -> Policy:
        trained_for = self.folder.config().rules
        require("train", f"the trained agent {self.name}")
        from golf_agents.policies.trained import load_agent

        policy = load_agent(self.folder, self.rules, search, self.objective)
        self._warn_unless_trained_for(trained_for)
        return policy

    def fingerprint(self) -> str:
        return short_hash("False", self.folder.weights_file)  # as stored records have it

    def moved_to(self, folder: Path) -> Self:
        return replace(self, path=folder)


class Pretrained(Trained):
    """An agent that ships with the package."""

    @property
    def files(self) -> tuple[Path, ...]:
        return ()

    @property
    def trained_for(self) -> TrainedFor:
        return TrainedFor()

    @property
    def objective(self) -> Objective:
        return SHIPPED[self.name].objective

    @property
    def search(self) -> Search:
        return SHIPPED[self.name].search

    def fingerprint(self) -> str:
        """Versions that play alike share one."""
        return short_hash(
            without_version(self.name) + SHIPPED[self.name].mark, self.folder.weights_file
        )


@dataclass(frozen=True)
class _InOneFile(PolicySpec):
    path: Path

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.path,)

    def moved_to(self, folder: Path) -> Self:
        return replace(self, path=folder / self.path.name)


@dataclass(frozen=True)
class SavedModel(_InOneFile):
    """An SB3 `.zip`."""

    trust: bool = False
    masked: bool = False

    @property
    def trained_for(self) -> TrainedFor:
        return sb3_files.trained_for(self.path)

    def load(self, seed: int = 0) -> Policy:
        agent = replace(self._agent(), masked=self.masked)
        self._warn_unless_trained_for(self.trained_for.rules or self.rules)
        return agent.as_policy()

    def fingerprint(self) -> str:
        """A hash of the file alone stands for the best legal action, with the counts shown."""
        agent = self._agent()
        unmasked = "" if self.masked or agent.takes_masks else "unmasked"
        return short_hash(unmasked + agent.counts * (agent.counts != SHOWN), self.path)

    def _agent(self) -> "ModelAgent":
        require("train", "an SB3 .zip")
        from golf_agents.policies.sb3_zip import load_zip

        return load_zip(self.path, trust=self.trust)


class RecordsFile(_InOneFile):
    """Hands that were played elsewhere. They can be scored and watched, and cannot play on."""

    def load(self, seed: int = 0) -> Policy:
        raise ValueError(f"{self.name} holds played hands, and cannot choose a move: give a policy")


@dataclass(frozen=True)
class UserCode(PolicySpec):
    """`module:attribute` or `file.py:attribute`."""

    source: str
    attribute: str

    def load(self, seed: int = 0) -> Policy:
        return instantiate(import_policy(self.source, self.attribute), self.name, self.rules, seed)

    @property
    def files(self) -> tuple[Path, ...]:
        """Its file, unless it is an installed module."""
        if self.source.endswith(".py"):
            return (Path(self.source),)
        return (beside,) if (beside := Path(f"{self.source}.py")).is_file() else ()

    def fingerprint(self) -> str:
        return short_hash(self.attribute, source_file(self.source))

    def moved_to(self, folder: Path) -> Self:
        return replace(self, source=str(folder / self.files[0].name))


@dataclass(frozen=True)
class InMemory(PolicySpec):
    """A callable, a class that is built with `rules=` and `seed=`, or a live SB3 model."""

    policy: Any
    game: TrainedFor = TrainedFor()  # noqa: RUF009
    weights: str = ""  # their hash, as the model entered

    def __post_init__(self) -> None:
        if is_sb3(self.policy):  # at once, since a whole model cannot be sent to workers
            from golf_agents.policies.sb3_agents import game_of, live_agent

            agent, game = live_agent(self.policy, f"policy {self.name}"), game_of(self.policy)
            vars(self).update(policy=agent.as_policy(), game=game, weights=agent.digest())

    @property
    def trained_for(self) -> TrainedFor:
        return self.game

    def load(self, seed: int = 0) -> Policy:
        self._warn_unless_trained_for(self.game.rules or self.rules)
        return instantiate(self.policy, self.name, self.rules, seed)

    def fingerprint(self) -> str:
        name = getattr(self.policy, "__qualname__", type(self.policy).__qualname__)
        return short_hash(name + self.weights)


_Contents = tuple[tuple[str, bytes], ...]


@dataclass(frozen=True)
class _Packed(PolicySpec):
    original: PolicySpec
    contents: _Contents
    game: TrainedFor

    @property
    def is_solver(self) -> bool:
        return self.original.is_solver

    @property
    def trained_for(self) -> TrainedFor:
        return self.game

    def load(self, seed: int = 0) -> Policy:
        return self._unpacked().load(seed)

    def fingerprint(self) -> str:
        return self._unpacked().fingerprint()

    def _unpacked(self) -> PolicySpec:
        return self.original.moved_to(Path(_write_out(self.contents).name))


@functools.lru_cache(maxsize=16)
def _write_out(contents: _Contents) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    for name, content in contents:
        Path(folder.name, name).write_bytes(content)
    return folder


def short_hash(identity: str, file: Path | None = None) -> str:
    return hashlib.sha256(identity.encode() + (file.read_bytes() if file else b"")).hexdigest()[:8]
